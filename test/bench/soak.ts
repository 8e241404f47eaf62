import { OURS, startEntrant, usageOf } from './contest.ts';
import { drive, toWire } from './load.ts';
import { zipf } from './random.ts';
import { fillRedis, whileWriting } from './reads.ts';
import { RUNTIME_NAMES, table } from './report.ts';
import { openDrop, productRead, seedCatalog, shoppers } from './shop.ts';

/** Ten minutes of skewed reads, writes, unknown ids, a sold-out crowd and locks, with a scheduled run each minute. */
export async function soak(stores, { runtimes, size }) {
  const products = size(100_000, 1000);
  await seedCatalog(stores, products);
  await fillRedis(stores, OURS, products);
  await using stack = new AsyncDisposableStack();
  const fleets = [];
  for (const runtime of runtimes) fleets.push(stack.use(await startEntrant(stores, OURS, { runtime })));
  const [first] = fleets;
  const [draw, crowd, { headers }] = [zipf(products), shoppers(first, await openDrop(first, 1000)), first.server];
  stores.faults.redis.delay(2);

  let sent = 0;
  function next() {
    const n = sent++;
    const lease = { owner: 'soak', leaseId: `${n}`, ttlMs: 1000 };
    if (n % 200 === 0)
      return {
        wire: toWire({ method: 'POST', path: `/v1/locks/${n}/acquire`, headers, body: lease }),
        check: (status) => status === 200,
      };
    if (n % 20 === 1)
      return { wire: toWire({ path: `/v1/products/guess-${n}`, headers }), check: (status) => status === 404 };
    return n % 5 === 2 ? crowd.next(n) : productRead(draw());
  }

  const rows = [];
  for (let minute = 1; minute <= size(10, 1); minute++) {
    const crowding = drive({ urls: fleets.map(({ url }) => url), seconds: size(60, 1), next });
    const [{ requests }] = await Promise.all([whileWriting(first, draw, crowding), first.runScheduled()]);
    rows.push([minute, requests, ...fleets.map((fleet) => usageOf(fleet).residentMb), await stores.redis.dbsize()]);
  }
  const head = ['Minute', 'Requests', ...runtimes.map((runtime) => `${RUNTIME_NAMES[runtime]}, MB`), 'Keys in Redis'];
  return table(head, rows);
}
