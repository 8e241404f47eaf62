import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { scratchDir } from '../support/scratch.ts';
import { startStores } from '../support/stores.ts';
import { catalogChunks, writeCatalogFile } from './catalog-file.ts';
import { OURS, runAllJobs, startEntrant } from './contest.ts';
import { drive } from './load.ts';
import { figure, table } from './report.ts';
import { orders } from './route-cases.ts';
import { openDrop, seedCatalog, shoppers } from './shop.ts';

const REPORT_PEAK =
  'data:text/javascript,process.on("exit", () => console.error("peak", process.resourceUsage().maxRSS))';

export async function seconds(work: () => Promise<unknown>) {
  const startedAt = performance.now();
  await work();
  return (performance.now() - startedAt) / 1000;
}

/** Runs `breakwater ...args`, and returns its time and peak memory as a table's cell. */
export async function command(env, ...args: string[]) {
  const startedAt = performance.now();
  const child = spawn(process.execPath, ['--import', REPORT_PEAK, 'dist/cli.js', ...args], { env });
  const [output, errors, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  if (code !== 0) throw new Error(`breakwater ${args[0]} failed:\n${output}${errors}`);
  return `${figure((performance.now() - startedAt) / 1000)} s, ${Math.round(/peak (\d+)/.exec(errors)[1] / 1024)} MB`;
}

export async function importFile(env, products: number) {
  const dir = scratchDir();
  const file = join(dir.path, 'products.csv');
  await writeCatalogFile(file, products);
  return command(env, 'import', file, '--currency', 'USD').finally(dir.remove);
}

/** What runs once in a while: the commands, the scheduled function and a sale's reports. */
export async function commands(_stores, { size }) {
  const usual = await atScale(size(1, 0.1));
  const tenfold = await size(
    () => atScale(10),
    () => usual,
  )();
  return table(
    ['Work, at the usual size', 'Takes', 'At 10x the size'],
    Object.keys(usual).map((work) => [work, usual[work], tenfold[work]]),
  );
}

async function atScale(scale: number) {
  await using stores = await startStores({ migrated: false });
  const migrate = await command(stores.env, 'migrate');
  await using fleet = await startEntrant(stores, OURS, { runtime: 'node' });
  const env = { BREAKWATER_URL: fleet.url, BREAKWATER_ADMIN_KEY: stores.env.BREAKWATER_ADMIN_KEY };
  const timed = async (work) => `${figure(await seconds(work))} s`;
  async function send(...request) {
    const reply = await fleet.admin.request(...request);
    if (reply.status !== 200) throw new Error(reply.text);
  }
  await seedCatalog(stores, 1);
  const { sale } = await orders(fleet, 1000 * scale);
  await drive({
    urls: fleet.urls,
    seconds: 60,
    total: 1000 * scale,
    next: shoppers(fleet, await openDrop(fleet, 1000 * scale)).next,
  });
  stores.faults.redis.delay(2);

  const results = { '`migrate`, from nothing': migrate };
  results['Audit a sale of 1,000 orders'] = await timed(() => send('GET', `/v1/admin/sales/${sale}/audit`));
  results['Export it as CSV'] = await timed(() =>
    send('GET', `/v1/sales/${sale}/orders`, undefined, { accept: 'text/csv' }),
  );
  results['All jobs, counting those orders for the best sellers'] = await timed(() => runAllJobs(fleet));
  await stores.sql(`update breakwater.reservations set expires_at = now() where state = 'held'`);
  results['All jobs, expiring 1,000 holds'] = await timed(() => runAllJobs(fleet));
  const file = [...catalogChunks(1000 * scale, 'woocommerce')].join('');
  results['Import 1,000 products in one request'] = await timed(() =>
    send('POST', '/v1/admin/imports?currency=USD', file),
  );
  results['`import` of 10,000 products'] = await importFile(env, 10_000 * scale);
  await stores.redis.del('bw:cache:bloom:catalog.products:live:v2');
  results['All jobs, building their Bloom filter'] = await timed(() => runAllJobs(fleet));
  await stores.sql(
    `insert into breakwater.pinned_keys select 'catalog.products', id from breakwater.products limit $1`,
    [500 * scale],
  );
  results['All jobs, warming 500 cold keys'] = await timed(() => runAllJobs(fleet));
  results['All jobs, with nothing to do'] = await timed(() => runAllJobs(fleet));
  results['`rehearse` with 5,000 shoppers'] = await command(
    env,
    'rehearse',
    '--shoppers',
    `${5000 * scale}`,
    '--units',
    `${100 * scale}`,
  );
  results['`doctor`'] = await command(env, 'doctor');
  results['`disown`'] = await command(env, 'disown');
  return results;
}
