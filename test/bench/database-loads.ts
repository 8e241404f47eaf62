import { setTimeout as sleep } from 'node:timers/promises';
import { loadsIn } from '../catalog/products.ts';
import { OURS, startEntrant } from './contest.ts';
import { drive } from './load.ts';
import { hotReads, readAll } from './reads.ts';
import { LABELS, table, verdict } from './report.ts';
import { productRead, seedCatalog } from './shop.ts';

const PHASES = [
  ['expiry', 6, () => {}],
  ['slow', 4, (postgres) => postgres.delay(500)],
  ['outage', 4, (postgres) => postgres.down()],
  ['recovery', 6, (postgres) => postgres.heal()],
];
const TTL_SECONDS = '3';

/** Eight Node instances whose products expire every 3 s, under the same paced crowd. */
export async function loads(stores, { size }) {
  await seedCatalog(stores, 1000);
  stores.setDelay(2);
  const results = {};
  for (const name of [OURS, 'bentocache', 'cachified']) results[name] = await loadsOf(stores, name, size);
  const lines = Object.entries(results).map(([name, { byPhase, total, rows, requests, failed }]) => [
    LABELS[name],
    ...[requests, failed, ...byPhase, total, rows],
    name === OURS ? '' : `${verdict(total / results[OURS].total)}; ${verdict(rows / results[OURS].rows)}`,
  ]);
  const head = [
    'Server',
    'Requests',
    'Failed',
    ...PHASES.map(([phase]) => `Loads: ${phase}`),
    'All loads',
    'All rows',
    "Times Breakwater's loads; rows",
  ];
  return table(head, lines);
}

/** 1,000 readers of one cold product on four Node instances, with a database that takes 200 ms. */
export async function stampede(stores, { size }) {
  await seedCatalog(stores, 2);
  stores.setDelay(2);
  const rows = [];
  for (const name of [OURS, 'bentocache', 'cachified']) {
    await using fleet = await startEntrant(stores, name, { runtime: 'node', instances: size(4, 2) });
    const crowd = (n: number) =>
      drive({ urls: fleet.urls, seconds: 60, total: 1000, connections: 1000, next: () => productRead(n) });
    await crowd(1);
    const meter = await stores.meter();
    stores.faults.postgres.delay(200);
    await crowd(2);
    stores.faults.postgres.heal();
    rows.push([LABELS[name], loadsIn(meter)]);
  }
  return table(['Server', 'Loads'], rows);
}

async function loadsOf(stores, name: string, size) {
  await stores.faults.redis.flush();
  const env = { BREAKWATER_CATALOG_TTL_SECONDS: TTL_SECONDS, TTL_SECONDS };
  await using fleet = await startEntrant(stores, name, { runtime: 'node', instances: size(8, 1), env });
  await readAll(fleet, name);

  const [meter, read, byPhase] = [await stores.meter(), hotReads(name), []];
  const [rowsBefore, lengthOf] = [stores.rowCount(), (seconds: number) => size(seconds, 0.3)];
  let failed = 0;
  function next() {
    const { wire, check } = read();
    return { wire, check: (status: number, body: string) => check(status, body) || (status >= 500 && ++failed) };
  }
  const seconds = PHASES.reduce((sum, [, length]) => sum + lengthOf(length), 0);
  const crowd = drive({ urls: fleet.urls, seconds, pauseMs: 20, next });
  for (const [, length, begin] of PHASES) {
    const before = loadsIn(meter);
    begin(stores.faults.postgres);
    await sleep(lengthOf(length) * 1000);
    byPhase.push(loadsIn(meter) - before);
  }
  const { requests } = await crowd;
  return { byPhase, total: loadsIn(meter), rows: stores.rowCount() - rowsBefore, requests, failed };
}
