import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { loadsIn } from '../catalog/products.ts';
import { createInstance } from '../support/instance.ts';
import { productId } from './catalog-file.ts';
import { importFile, seconds } from './commands.ts';
import { median, OURS, runAllJobs, startEntrant, usageOf } from './contest.ts';
import { drive, toWire } from './load.ts';
import { figure, table } from './report.ts';

/** A million products, imported through Node and served by workerd. */
export async function scale(stores, { size }) {
  const count = size(1_000_000, 2000);
  const rows = [];
  {
    await using node = await startEntrant(stores, OURS, { runtime: 'node' });
    const env = { BREAKWATER_URL: node.url, BREAKWATER_ADMIN_KEY: stores.env.BREAKWATER_ADMIN_KEY };
    rows.push(['`breakwater import`, 2,000,000 rows in the worst order', await importFile(env, count)]);
  }
  await stores.sql('vacuum analyze');
  await using fleet = await startEntrant(stores, OURS, { runtime: 'workers' });

  const cpuSeconds = [];
  while (!(await stores.redis.exists('bw:cache:bloom:catalog.products:live:v2')) && cpuSeconds.length < 20) {
    const before = usageOf(fleet).cpuMs;
    await runAllJobs(fleet);
    cpuSeconds.push((usageOf(fleet).cpuMs - before) / 1000);
  }
  rows.push([
    'Bloom build',
    `${cpuSeconds.length} scheduled runs, with ${figure(Math.max(...cpuSeconds))} s of CPU at most`,
  ]);

  const meter = await stores.meter();
  const guess = (n: number) => ({
    wire: toWire({ path: `/v1/products/guess-${n}`, headers: fleet.server.headers }),
    check: (status: number) => status === 404,
  });
  await drive({ urls: fleet.urls, seconds: 120, total: count / 20, next: guess });
  rows.push(['Loads for 50,000 unknown ids', loadsIn(meter)]);

  rows.push(...(await scan(stores, count)), ...(await pages(stores)));

  const brandOf = async () => (await fleet.server.get(`/v1/products/${productId(count / 10 - 1)}`)).body.brand;
  await brandOf();
  const updateSeconds = await seconds(() =>
    stores.sql(`update breakwater.products set brand = 'New' where id ~ '^product-\\d{1,5}$'`),
  );
  const shownAfter = await seconds(async () => {
    for (let tries = 0; (await brandOf()) !== 'New' && tries < 1000; tries++) await sleep(10);
  });
  rows.push([
    'Update of 100,000 rows in SQL',
    `${figure(updateSeconds)} s, and shown ${figure(shownAfter)} s after its commit`,
  ]);
  return table(['With 1,000,000 products', 'Result'], rows);
}

/** In this process, where the heap can be collected and weighed. */
async function scan(stores, count: number) {
  const { catalog, caches } = createInstance(stores).services;
  const heapMb = () => {
    setFlagsFromString('--expose-gc');
    runInNewContext('gc')();
    return process.memoryUsage().heapUsed / 2 ** 20;
  };
  const readFrom = (first: number) =>
    catalog.products.getMany(Array.from({ length: 1000 }, (_, n) => productId(first + n)));
  await stores.meter();
  await caches.replay();
  const before = heapMb();
  const took = await seconds(async () => {
    for (let first = 0; first < count; first += 1000) {
      if ((await readFrom(first)).size !== 1000) throw new Error('The scan missed a product.');
      // A meter keeps every call that it has seen, and a new one lets go of them.
      if (first % 10_000 === 0) await stores.meter();
    }
  });
  await stores.meter();
  return [
    [
      'Scan of all through the cache, cold',
      `${figure(took)} s; ${figure(caches.memoryBytes / 2 ** 20)} MB counted, and the heap grew by ${figure(heapMb() - before)} MB`,
    ],
  ];
}

/** The cold load of a page, near the start and near the end of a list. */
async function pages(stores) {
  const cache = createInstance(stores).services.caches.all.find(({ policy }) => policy.name === 'catalog.pages');
  const rows = [];
  for (const [list, category] of [
    ['all products', ''],
    ['a category of 25 shelves', 'Aisle 1'],
  ]) {
    const cells = [];
    for (const after of ['', 'product-99']) {
      const times = [];
      for (let n = 0; n < 21; n++)
        times.push(1000 * (await seconds(() => cache.policy.load([`${after}/${category}`]))));
      cells.push(figure(median(times)));
    }
    rows.push([`Load of a page of ${list}`, `${cells[0]} ms at the start, ${cells[1]} ms near the end`]);
  }
  return rows;
}
