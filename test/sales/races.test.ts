import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { eventually } from '../support/eventually.ts';
import { onEachRuntime } from './on-each-runtime.ts';
import { inMs, openSale, outcomeOf, runOut, tally, times } from './sale-kit.ts';

onEachRuntime((shop) => {
  const either = (sale, n: number) => sale.on(shop.api.instances[n % 2]);

  test('200 buyers of one unit leave one hold, and no row of the losers', async () => {
    const sale = await openSale(shop.api, { stock: { a: 1 } });
    expect(tally(await times(200, (n) => either(sale, n).reserve(`buyer-${n}`)))).toEqual({
      201: 1,
      '409 all_held': 199,
    });
    const rows = (table: string) => shop.stores.sql(`select from breakwater.${table} where sale_id = $1`, [sale.id]);
    const found = await Promise.all(['reservations', 'orders', 'stock_ledger'].map(rows));
    expect(found.map(({ length }) => length)).toEqual([1, 0, 2]);
  });

  test('50 requests at once from one shopper, with different keys and items, take one unit', async () => {
    const sale = await openSale(shop.api, { stock: { a: 50, b: 50, c: 50 } });
    const replies = await times(50, (n) => either(sale, n).reserve('greedy', { ['abc'[n % 3]]: 1 }));
    expect(tally(replies)).toEqual({ 201: 1, '409 limit_reached': 49 });
    expect((await sale.report()).body.held).toBe(1);
  });

  test('a double click on two instances makes one hold', async () => {
    const sale = await openSale(shop.api, { limitPerShopper: 10 });
    const holds = await times(8, (n) => either(sale, n).hold('clicker', { a: 1 }, 'key'));
    expect(new Set(holds.map(({ id }) => id)).size).toBe(1);
  });

  test('the holder of the last unit, back with a new key amid a crowd, is shown that hold', async () => {
    const sale = await openSale(shop.api, { stock: { a: 1 } });
    const hold = await sale.hold('ann');
    await times(60, (n) => either(sale, n).reserve(`buyer-${n}`));
    expect((await either(sale, 1).reserve('ann')).body).toMatchObject({ code: 'limit_reached', reservations: [hold] });
  });

  test('a payment that arrives after its unit went to someone else is told hold_lost, for good', async () => {
    const sale = await openSale(shop.api, { stock: { a: 1 }, holdSeconds: 1 });
    const late = await sale.hold('ann');
    await sale.edit({ holdSeconds: 300 });
    await eventually(() => either(sale, 1).buy('bob'), { everyMs: 200 });
    expect(outcomeOf(await sale.confirm(late))).toBe('409 hold_lost');
    await sale.adjust('a', 1);
    expect(outcomeOf(await sale.confirm(late))).toBe('409 hold_lost');
    expect(await sale.counts()).toEqual({ a: [1, 0, 1] });
  });

  test('a confirm that races a cancel, or an expiry and another buyer, never leaves the unit both sold and free', async () => {
    for (let round = 0; round < 10; round++) {
      const sale = await openSale(shop.api, { stock: { a: 1 } });
      const hold = await sale.hold('ann');
      if (round % 2) await runOut(shop.stores, hold);
      const rival = round % 2 ? either(sale, 1).reserve(`rival-${round}`) : either(sale, 1).cancel(hold);
      const [confirmed, other] = await Promise.all([sale.confirm(hold), rival]);
      const isSold = confirmed.status === 200;
      expect([outcomeOf(confirmed), other.status]).toEqual(
        isSold ? ['200', 409] : ['409 hold_lost', 200 + (round % 2)],
      );
      expect((await sale.counts()).a).toEqual(isSold ? [0, 0, 1] : [1 - (round % 2), round % 2, 0]);
    }
  });

  test('holding and cancelling in a loop, each cancel sent twice, ends where it began', async () => {
    const sale = await openSale(shop.api, { stock: { a: 3 } });
    const anchor = await sale.hold('anchor');
    for (let round = 0; round < 10; round++) {
      const hold = await either(sale, round).hold('ditherer');
      expect(tally(await times(2, (n) => either(sale, n).cancel(hold)))).toEqual({ 200: 2 });
    }
    await sale.cancel(anchor);
    expect(await sale.counts()).toEqual({ a: [3, 0, 0] });
  });

  test('a repeated refund of 3 out of 10 brings back exactly 3', async () => {
    const sale = await openSale(shop.api, { limitPerShopper: 10 });
    const order = await sale.buy('ann', { a: 10 });
    const replies = await times(4, (n) => either(sale, n).refund(order, { a: 3 }, true, 'key'));
    expect(replies.map(({ status, body }) => [status, body.id])).toEqual(Array(4).fill([201, replies[0].body.id]));
    expect(await sale.counts()).toEqual({ a: [3, 0, 7] });
  });

  test('the state switches on time at the start and the end, with cron off and a copy in memory', async () => {
    const { startsAt, endsAt } = { startsAt: inMs(2000), endsAt: inMs(4000) };
    const sale = await openSale(shop.api, { startsAt, endsAt });
    const stateAt = (time: string) => (time < startsAt ? 'upcoming' : time < endsAt ? 'open' : 'ended');
    const lagsMs = [];
    let body = {};
    do {
      const sentAt = Date.now();
      ({ body } = await sale.status());
      expect(body.state).toBe(stateAt(body.serverTime));
      expect(body.serverTime <= inMs(5)).toBe(true);
      lagsMs.push(sentAt - Date.parse(body.serverTime));
      await sleep(50);
    } while (body.state !== 'ended');
    // The clock is behind by a copy's way back from the database, so a stall can make any one reply late.
    expect(lagsMs.sort((a, b) => a - b)[(lagsMs.length - 1) >> 1], 'the median lag').toBeLessThan(350);
  });
}, 2);
