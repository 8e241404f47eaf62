import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { eventually } from '../support/eventually.ts';
import { openSale, outcomeOf, tally, times, useShop } from './sale-kit.ts';

const { stores, start } = await useShop();
const { redis, postgres } = stores.faults;
const RESERVE = 'breakwater.reserve(';
const TAKE_SNAPSHOT = 'breakwater.take_snapshot(';

const crowd = async (sale, size: number) => tally(await times(size, (n) => sale.reserve(`fan-${n}`, { a: 1 }, 'key')));

/** An instance whose deadlines pass only when the test moves time. An empty setting gives the default. */
function startOnFakeTime(timeoutMs = '') {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'] });
  onTestFinished(() => vi.useRealTimers());
  return start({ BREAKWATER_TIMEOUT_MS: timeoutMs }, { now: () => Date.now() });
}

test('an elected instance that dies holds nobody up for good', async () => {
  const sale = await openSale(start());
  const stuck = postgres.holdRequest(RESERVE);
  const lost = sale.reserve('ann');
  await stuck.reached;
  await sale.on(start()).hold('bob');
  stuck.drop();
  expect((await lost).status).toBe(503);
  expect(await sale.counts()).toEqual({ a: [9, 1, 0] });
});

test.each(['fails', 'hangs'])('when Redis %s, the sale goes on and losers are refused from memory', async (fault) => {
  const sale = (await openSale(start())).on(startOnFakeTime('20000'));
  const [meter, gate] = [await stores.meter(), redis.holdRequest()];
  const outcomes = crowd(sale, 1000);
  await gate.reached;
  redis.stall();
  await (fault === 'fails' ? gate.drop() : vi.advanceTimersByTimeAsync(20_000));
  expect(await outcomes).toEqual({ 201: 10, '409 all_held': 990 });
  expect(meter.statements).toHaveLength(1);
  expect((await sale.status()).body).toMatchObject({ available: 0, held: 10 });
});

test('with PostgreSQL down, a reservation is a 503 that waits for no timeout, and works afterwards', async () => {
  const sale = await openSale(start({ BREAKWATER_BREAKER_OPEN_MS: '10' }));
  postgres.down();
  const replies = await times(100, (n) => sale.reserve(`buyer-${n}`, { a: 1 }, 'key'));
  expect(tally(replies)).toEqual({ '503 store_unavailable': 100 });
  for (const { headers, body } of replies)
    expect([headers.get('retry-after'), /took longer/.test(body.detail)]).toEqual(['1', false]);
  postgres.heal();
  await eventually(() => sale.hold('buyer-0', { a: 1 }, 'key'));
});

// Lambda replies only once the instance has settled, so that is awaited too.
test('with PostgreSQL hanging, all who wait get a 503 after 2 s, later ones after 1 s, and a retry finds its hold', async () => {
  const opened = await openSale(start());
  const instance = startOnFakeTime();
  const sale = opened.on(instance);
  const committed = postgres.holdReply(RESERVE);
  const first = sale.reserve('ann', { a: 1 }, 'key');
  await committed.reached;
  const queued = crowd(sale, 600);
  await vi.advanceTimersByTimeAsync(1999);
  expect(await Promise.race([first, queued, 'waiting'])).toBe('waiting');
  await vi.advanceTimersByTimeAsync(1);
  expect([outcomeOf(await first), await queued]).toEqual(['503 store_unavailable', { '503 store_unavailable': 600 }]);
  await instance.settled();

  const probe = postgres.holdRequest('select 1');
  const later = sale.reserve('bob');
  await probe.reached;
  await vi.advanceTimersByTimeAsync(1000);
  expect(outcomeOf(await later)).toBe('503 store_unavailable');
  await instance.settled();

  const retry = await sale.reserve('ann', { a: 1 }, 'key');
  expect([retry.status, retry.headers.get('idempotent-replayed')]).toEqual([201, 'true']);
  expect(await sale.counts()).toEqual({ a: [9, 1, 0] });
});

test('after a failure, a statement that is only slow gets 5 s, though its caller waits 1 s', async () => {
  const opened = await openSale(start());
  const instance = startOnFakeTime();
  const sale = opened.on(instance);
  postgres.dropReplies(1, RESERVE);
  expect(outcomeOf(await sale.reserve('ann'))).toBe('503 store_unavailable');

  const slow = postgres.holdReply(RESERVE);
  const waiting = sale.reserve('bob', { a: 1 }, 'key');
  await slow.reached;
  await vi.advanceTimersByTimeAsync(4999);
  expect((await waiting).body).toMatchObject({ status: 503, detail: 'The sale took longer than 1000 ms.' });
  slow.release();
  await instance.settled();

  const meter = await stores.meter();
  await sale.hold('bob', { a: 1 }, 'key');
  expect(meter.statements).toEqual([expect.stringContaining(RESERVE)]);
  expect(await sale.counts()).toEqual({ a: [8, 2, 0] });
});

test("a poll does not wait for an earlier one's stuck statement once another instance has published", async () => {
  const other = start();
  const sale = (await openSale(other)).on(start());
  const stuck = postgres.holdRequest(TAKE_SNAPSHOT);
  const early = sale.status();
  await stuck.reached;
  await sale.on(other).status();
  await other.settled();
  const late = await Promise.race([sale.status(), sleep(5000, 'still waiting', { ref: false })]);
  stuck.release();
  expect(late).toMatchObject({ status: 200 });
  expect((await early).status).toBe(200);
});

test("a poll that came during an earlier one's statement does not fail with it", async () => {
  const sale = (await openSale(start())).on(start());
  const doomed = postgres.holdRequest(TAKE_SNAPSHOT);
  const early = sale.status();
  await doomed.reached;
  const late = sale.status();
  await sleep(100);
  doomed.drop();
  expect([(await early).status, (await late).status]).toEqual([503, 200]);
});
