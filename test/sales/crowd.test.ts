import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { eventually } from '../support/eventually.ts';
import { inMs, linesOf, openSale, outcomeOf, runOut, tally, times, useShop } from './sale-kit.ts';

const { stores, start, startStill } = await useShop();

let shoppers = 0;
const crowd = async (sale, size: number, units?) =>
  tally(await times(size, () => sale.reserve(`fan-${shoppers++}`, units)));

const snapshotKey = async (sale) => (await stores.redis.keys(`*:snapshot:*:${sale.id}:v1`))[0];

/** Sends a crowd, and then makes its lease last an hour in both stores, however slow the machine. */
async function closeSale(sale, instance, units?) {
  await eventually(async () => {
    await crowd(sale.on(instance), 30, units);
    await instance.settled();
    const key = await snapshotKey(sale);
    if (key && (await stores.redis.pexpire(key, 3_600_000)) === 1) return true;
    instance.clock.ms += 2000;
    return false;
  });
  const prolong = `update breakwater.sales set lease_until = now() + interval '1 hour' where id = $1 and lease_until > '-infinity' returning 1`;
  expect(await stores.sql(prolong, [sale.id])).toHaveLength(1);
}

test.each([
  ['409 sold_out', { stock: { a: 0 } }],
  ['409 not_started', { startsAt: inMs(600_000) }],
  ['404 not_found', { visibleAt: inMs(600_000), startsAt: inMs(600_000) }],
  ['409 ended', { endsAt: inMs(-1000) }],
  ['422 unknown_item', { stock: { b: 5 } }],
])('once the sale is closed, %s costs no call to either store', async (outcome, terms) => {
  const instance = startStill();
  const sale = await openSale(instance, terms);
  await closeSale(sale, instance);
  const meter = await stores.meter();
  expect(await crowd(sale, 500)).toEqual({ [outcome]: 500 });
  expect([meter.redisCalls, meter.statements]).toEqual([[], []]);
});

test("a session token's checks cost a loser nothing, and still stop a shopper who has signed out", async () => {
  const instance = startStill();
  const sale = await openSale(instance, { stock: { a: 0, b: 5 }, limitPerShopper: 5 });
  const ann = instance.withToken((await instance.server.post('/v1/sessions', { shopperId: 'ann' })).body.token);
  const ask = async (units, key: string) =>
    outcomeOf(
      await ann.post(`/v1/sales/${sale.id}/reservations`, { lines: linesOf(units) }, { 'Idempotency-Key': key }),
    );
  await closeSale(sale, instance);
  const meter = await stores.meter();
  expect([await ask({ a: 1 }, 'first'), [...meter.redisCalls]]).toEqual(['409 sold_out', []]);
  expect(await ask({ b: 1 }, 'second')).toBe('201');
  await ann.delete('/v1/sessions/current');
  expect(await ask({ b: 1 }, 'third')).toBe('401 unauthorized');
});

test('a lease is dropped after a second and a half, or when the clock is set back', async () => {
  for (const stepMs of [1500, -1]) {
    const instance = startStill();
    const sale = await openSale(instance, { stock: { a: 0 } });
    await crowd(sale, 30);
    await instance.settled();
    instance.clock.ms += stepMs;
    const meter = await stores.meter();
    await crowd(sale, 1);
    expect(meter.redisCalls).not.toEqual([]);
  }
});

test('a lease is renewed before it lapses, and the crowd does not wait for that', async () => {
  const instance = startStill();
  const sale = await openSale(instance, { stock: { a: 0 } });
  await crowd(sale, 30);
  await instance.settled();
  await stores.faults.redis.flush();

  instance.clock.ms += 900;
  const [meter, renewal] = [await stores.meter(), stores.faults.redis.holdRequest()];
  expect(await crowd(sale, 30)).toEqual({ '409 sold_out': 30 });
  await renewal.reached;
  renewal.release();
  await instance.settled();
  instance.clock.ms += 300;
  expect(await crowd(sale, 30)).toEqual({ '409 sold_out': 30 });
  // A read, the election, the clock, and the publishing, whose script the flush may make it send twice.
  expect([meter.redisCalls.length <= 5, meter.statements.length]).toEqual([true, 1]);
});

test('another instance learns of the lease, and of its holders, from Redis alone', async () => {
  const [first, second] = [startStill(), startStill()];
  const sale = await openSale(first, { stock: { a: 1 } });
  const hold = await sale.hold('ann', { a: 1 }, 'key');
  await closeSale(sale, first);
  const meter = await stores.meter();
  expect(await crowd(sale.on(second), 100)).toEqual({ '409 all_held': 100 });
  expect(meter.statements).toEqual([]);
  expect(await sale.on(second).hold('ann', { a: 1 }, 'key')).toEqual(hold);

  // A snapshot that was published without its filter, after the hash had expired, is no use.
  await closeSale(sale, first);
  await stores.redis.hdel(await snapshotKey(sale), 'holders', ...Array.from({ length: 256 }, (_, n) => String(n)));
  expect(await sale.on(startStill()).hold('ann', { a: 1 }, 'key')).toEqual(hold);
});

test('while one instance has a lease, no other sells what that lease refuses', async () => {
  const informed = startStill();
  const sale = await openSale(informed, { stock: { a: 0, b: 5 }, limitPerShopper: 2 });
  await closeSale(sale, informed);
  await sale.adjust('a', 1);
  await stores.faults.redis.flush();
  const other = sale.on(start());
  expect(outcomeOf(await other.reserve('ann', { a: 1 }))).toBe('409 all_held');
  // Ann becomes a holder through another item, and the lease binds her too.
  await other.hold('ann', { b: 1 });
  expect(outcomeOf(await other.reserve('ann', { a: 1 }))).toBe('409 all_held');
});

test("a sale made anew under an old id does not inherit the old one's holders", async () => {
  const instance = startStill();
  for (const winner of ['ann', 'bob']) {
    const sale = await openSale(instance, { stock: { a: 1 }, rehearsal: true }, 'again');
    const hold = await sale.hold(winner, { a: 1 }, 'key');
    await closeSale(sale, instance);
    expect(await sale.hold(winner, { a: 1 }, 'key')).toEqual(hold);
    await instance.admin.delete('/v1/admin/sales/again');
    instance.clock.ms += 3_600_000;
  }
});

test('after a restore has lost a hold, and its place in the ledger has gone to another, the filter is fetched anew', async () => {
  const [informed, other] = [startStill(), start()];
  const sale = await openSale(informed, { stock: { a: 1 } });
  await sale.hold('ann');
  await closeSale(sale, informed);
  await stores.sql(`
    set local session_replication_role = replica;
    delete from breakwater.reservations where sale_id = '${sale.id}';
    delete from breakwater.stock_ledger where sale_id = '${sale.id}' and kind = 'held';
    select setval(pg_get_serial_sequence('breakwater.stock_ledger', 'seq'), max(seq)) from breakwater.stock_ledger;
    update breakwater.sale_items set held = 0 where sale_id = '${sale.id}';
    update breakwater.sales set lease_until = '-infinity', refusals = 0 where id = '${sale.id}'`);
  await stores.faults.redis.flush();

  const hold = await sale.on(other).hold('bob', { a: 1 }, 'key');
  await closeSale(sale, startStill());
  informed.clock.ms += 3_600_000;
  await crowd(sale, 30);
  expect(await sale.hold('bob', { a: 1 }, 'key')).toEqual(hold);
});

test.each([-3_600_000, 3_600_000])(
  'an instance whose clock is %i ms off refuses and replays like any other',
  async (skewMs) => {
    const [right, wrong] = [start(), start({}, { now: () => Date.now() + skewMs })];
    const sale = await openSale(right, { stock: { a: 1 } });
    const first = await sale.hold('ann');
    await crowd(sale, 30);
    expect(await crowd(sale.on(wrong), 30)).toEqual({ '409 all_held': 30 });
    await sale.cancel(first);
    const hold = await eventually(() => sale.hold('bob', { a: 1 }, 'key'), { everyMs: 100 });
    expect(await sale.on(wrong).hold('bob', { a: 1 }, 'key')).toEqual(hold);
    expect(Math.abs(Date.parse((await sale.on(wrong).status()).body.serverTime) - Date.now())).toBeLessThan(60_000);
  },
);

test('a shopper who cancels under a crowd cannot take the unit again before the others, and costs what they do', async () => {
  const [first, second] = [startStill(), startStill()];
  const sale = await openSale(first, { stock: { a: 1 } });
  const hold = await sale.hold('ann', { a: 1 }, 'key');
  await closeSale(sale, first);
  await sale.cancel(hold);
  expect(outcomeOf(await sale.reserve('ann'))).toBe('409 all_held');

  await stores.faults.redis.flush();
  await closeSale(sale, second);
  const meter = await stores.meter();
  expect(tally(await times(50, () => sale.on(second).reserve('ann')))).toEqual({ '409 all_held': 50 });
  expect([meter.redisCalls, meter.statements]).toEqual([[], []]);
  expect(await sale.on(second).hold('ann', { a: 1 }, 'key')).toMatchObject({ id: hold.id, state: 'cancelled' });
});

test('the win of a returned unit starts the next lease, so its winner cannot cancel and retake it either', async () => {
  const sale = await openSale(start(), { stock: { a: 1 } });
  const crowdGoesOn = `update breakwater.sales set refusals = 10, last_refused_at = now() + interval '1 hour' where id = $1`;
  await stores.sql(crowdGoesOn, [sale.id]);
  await sale.hold('ann');
  const leased = `select cap from breakwater.sales sale join breakwater.sale_items on sale_id = sale.id
    where sale.id = $1 and lease_until > (select created_at from breakwater.reservations where sale_id = $1)`;
  expect(await stores.sql(leased, [sale.id])).toEqual([{ cap: 0 }]);
});

test('short of a crowd, a unit that comes back can be bought at once, time after time', async () => {
  const instances = [start(), start()];
  const sale = await openSale(instances[0], { stock: { a: 1 } });
  let hold = await sale.hold('first');
  for (let round = 0; round < 12; round++) {
    const other = sale.on(instances[round % 2]);
    expect(outcomeOf(await other.reserve(`next-${round}`))).toBe('409 all_held');
    await sale.cancel(hold);
    hold = await other.hold(`next-${round}`);
  }
});

test('a crowd for one item does not keep another from selling', async () => {
  const instance = start();
  const sale = await openSale(instance, { stock: { a: 0, b: 40 } });
  const [forA, forB] = await Promise.all([crowd(sale, 200), crowd(sale, 50, { b: 1 })]);
  expect([forA, forB]).toEqual([{ '409 sold_out': 200 }, { 201: 40, '409 all_held': 10 }]);
});

test('under a steady crowd, a freed unit is not refused to anyone who asks two seconds later', async () => {
  const instances = [start(), start()];
  const sale = await openSale(instances[0], { stock: { a: 1 } });
  const hold = await sale.hold('ann');
  const wave = () => Promise.all(instances.map((instance) => crowd(sale.on(instance), 25)));
  await wave();
  await runOut(stores, hold);
  const freedAt = Date.now();
  for (let isSold = false; !isSold; await sleep(20)) {
    const sentAt = Date.now();
    isSold = (await wave()).some((outcomes) => outcomes[201]);
    expect(isSold || sentAt - freedAt < 2000).toBe(true);
  }
});

test('winners share statements, and skip Redis while there is plenty', async () => {
  const instance = startStill();
  const sale = await openSale(instance, { stock: { a: 5000 } });
  await sale.hold('first');
  await instance.settled();
  const meter = await stores.meter();
  expect(await crowd(sale, 1000)).toEqual({ 201: 1000 });
  expect(meter.statements.length).toBeLessThan(20);
  expect(meter.redisCalls).toEqual([]);
  expect(await sale.counts()).toEqual({ a: [3999, 1001, 0] });
});

test('instances that take one request at a time make few statements for a crowd that loses', async () => {
  const instances = Array.from({ length: 20 }, () => startStill());
  const sale = await openSale(instances[0], { stock: { a: 0 } });
  const [meter, startedAt] = [await stores.meter(), Date.now()];
  await Promise.all(
    instances.map(async (instance) => {
      for (let n = 0; n < 100; n++) expect(await crowd(sale.on(instance), 1)).toEqual({ '409 sold_out': 1 });
    }),
  );
  // PostgreSQL refuses ten until it closes the sale, and then each instance asks once more at most.
  const seconds = Math.ceil((Date.now() - startedAt) / 1000);
  expect(meter.statements.length).toBeLessThanOrEqual(20 + 20 * seconds);
});

test('a shopper who hammers with fresh keys gets two statements a second, and starts no lease', async () => {
  const instance = start();
  const sale = await openSale(instance, { stock: { a: 50 } });
  const hold = await sale.hold('hammer', { a: 1 }, 'key');
  await times(20, () => sale.reserve('hammer'));
  await instance.settled();

  const [meter, startedAt] = [await stores.meter(), Date.now()];
  await times(50, async () => {
    while (Date.now() - startedAt < 2000) expect(outcomeOf(await sale.reserve('hammer'))).toBe('409 limit_reached');
  });
  // Two a second in the slow lane, and two from the token bucket as it refills.
  expect(meter.statements.length).toBeLessThanOrEqual(6 + (4 * (Date.now() - startedAt)) / 1000);
  await instance.settled();
  const leases = `select from breakwater.sales where id = $1 and lease_until > '-infinity'`;
  expect(await stores.sql(leases, [sale.id])).toEqual([]);
  expect(await sale.hold('hammer', { a: 1 }, 'key')).toEqual(hold);
  expect(await crowd(sale, 49)).toEqual({ 201: 49 });
});

test('a hold whose reply was lost is found by its retry on another instance, after sell-out and a flush', async () => {
  const [first, second] = [start(), startStill()];
  const sale = await openSale(first, { stock: { a: 1 } });
  stores.faults.postgres.dropReplies(1, 'breakwater.reserve(');
  expect(outcomeOf(await sale.reserve('ann', { a: 1 }, 'key'))).toBe('503 store_unavailable');
  await stores.faults.redis.flush();
  await closeSale(sale, second);
  const retry = await sale.on(second).reserve('ann', { a: 1 }, 'key');
  expect([retry.status, retry.headers.get('idempotent-replayed')]).toEqual([201, 'true']);
});

test('a lease from while an item was sold out does not refuse the retry of a hold on its restock', async () => {
  const [first, second] = [startStill(), startStill()];
  const sale = await openSale(first, { stock: { a: 0, b: 1 } });
  await closeSale(sale, first);
  // The crowd has gone, so the lease is not tightened.
  await stores.sql(`update breakwater.sales set last_refused_at = '-infinity' where id = $1`, [sale.id]);
  const third = start();
  await sale.confirm(await sale.on(third).hold('ann', { b: 1 }, 'key'));
  await third.settled();
  await stores.faults.redis.flush();
  // This repeat brings the second instance a lease in which b has a cap of 1 and nothing unsold.
  await sale.on(second).hold('ann', { b: 1 }, 'key');
  await second.settled();

  await sale.adjust('b', 1);
  const hold = await sale.on(start()).hold('bob', { b: 1 }, 'key');
  expect(await sale.on(second).hold('bob', { b: 1 }, 'key')).toEqual(hold);
});

test('unknown sales share a few statements and leave nothing in Redis', async () => {
  const instance = startStill();
  const body = { lines: [{ itemId: 'a', quantity: 1 }] };
  const ask = (n: number) =>
    n % 2
      ? instance.public.get(`/v1/sales/no-${n}`)
      : instance.shopper(`s${n}`).post(`/v1/sales/no-${n}/reservations`, body, { 'Idempotency-Key': 'k' });
  const meter = await stores.meter();
  expect(tally(await times(100, ask))).toEqual({ '404 not_found': 100 });
  for (let n = 100; n < 200; n++) expect(outcomeOf(await ask(n))).toBe('404 not_found');
  await instance.settled();
  expect(meter.statements.length).toBeLessThanOrEqual(3);
  expect(await stores.redis.keys('*:no-*')).toEqual([]);
});

test.each(['flush', 'down'])(
  'an instance that is asked for made-up ids finds a new sale at once: Redis %s',
  async (fault) => {
    const [wary, other] = [start(), start()];
    for (const id of ['made-up', 'also-made-up', `new-${fault}`]) await wary.public.get(`/v1/sales/${id}`);
    const sale = await openSale(other, {}, `new-${fault}`);
    await stores.faults.redis[fault]();
    await sale.on(wary).hold('ann');
  },
);

test('a slow copy of the ids, from before a sale was made, does not hide it from a later reader', async () => {
  const [wary, other] = [start(), start()];
  await stores.faults.redis.flush();
  await wary.public.get('/v1/sales/made-up');
  const slow = stores.faults.postgres.holdReply('copy_sale_ids');
  const early = wary.public.get('/v1/sales/also-made-up');
  await slow.reached;
  const sale = await openSale(other);
  const looking = stores.faults.redis.holdReply(sale.id);
  const late = sale.on(wary).status();
  await looking.reached;
  looking.release();
  await sleep(100);
  slow.release();
  expect([(await early).status, (await late).status]).toEqual([404, 200]);
});

test("every one of a sale's keys expires", async () => {
  const instance = start();
  const sale = await openSale(instance, { stock: { a: 1 } });
  await Promise.all([crowd(sale, 50), instance.public.get('/v1/sales?productId=shoe')]);
  await instance.settled();
  const keys = await stores.redis.keys('*:sales:*');
  expect(keys).not.toEqual([]);
  for (const key of keys) expect(await stores.redis.pttl(key)).not.toBe(-1);
});
