import { expect, test } from 'vitest';
import { leaveOpen, linesOf, openSale, outcomeOf, someoneWaitsForLock, times, useShop } from './sale-kit.ts';

const { stores, start } = await useShop();
const api = start();
const feedAfter = (cursor?: string, limit = 1000) => api.services.sales.orders.events({ cursor, limit });

const OF_SALE = 'order_id in (select id from breakwater.orders where sale_id = $1)';

test.each([
  [
    'a counter',
    'update breakwater.sale_items set held = 0 where sale_id = $1',
    'held is 1 by the rows, 1 by the ledger and 0',
  ],
  ['the stock', 'update breakwater.sale_items set stock = 9 where sale_id = $1', 'stock is 3 by the ledger and 9'],
  ['a hold', `delete from breakwater.reservations where state = 'held' and sale_id = $1`, 'held is 0 by the rows'],
  ['an order line', `update breakwater.order_lines set quantity = 3 where ${OF_SALE}`, 'more than its stock of 3'],
  ['a refund', `update breakwater.order_lines set refunded = 1 where ${OF_SALE}`, 'its refunds do not agree'],
  [
    'a paid hold',
    `update breakwater.reservations set state = 'expired' where state = 'confirmed' and sale_id = $1`,
    'its order do not agree',
  ],
  ['the limit', 'update breakwater.sales set limit_per_shopper = 1 where id = $1', 'Shopper "ann" is over the limit'],
])('the audit fails when %s is changed behind its back', async (_, tampering, problem) => {
  const sale = await openSale(api, { stock: { a: 3 }, limitPerShopper: 2 });
  await sale.buy('ann', { a: 2 });
  await sale.hold('bob');
  expect(await sale.counts()).toEqual({ a: [0, 1, 2] });
  await stores.sql(tampering, [sale.id]);
  const { body } = await sale.report('/audit');
  expect([body.ok, body.problems.join(' ')]).toEqual([false, expect.stringContaining(problem)]);
});

test('the ledger cannot be rewritten, and the database itself refuses an oversell', async () => {
  const sale = await openSale(api);
  const ledger = 'breakwater.stock_ledger';
  for (const statement of [`update ${ledger} set stock_delta = 0`, `delete from ${ledger}`, `truncate ${ledger}`]) {
    await expect(stores.sql(statement)).rejects.toThrow('append-only');
  }
  const oversell = `insert into ${ledger} (sale_id, item_id, kind, held_delta) values ($1, 'a', 'held', 11)`;
  await expect(stores.sql(oversell, [sale.id])).rejects.toThrow('never_oversold');
});

const changeSlowly = (change) =>
  leaveOpen(stores, 'select breakwater.change_sales($1, null)', [JSON.stringify([change])]);
const confirmSlowly = ({ id }) => changeSlowly({ kind: 'confirm', id, paymentRef: 'slow' });

test('a request that waited for the lock sees the hold that its shopper got meanwhile', async () => {
  const sale = await openSale(api);
  const requests = [{ shopperId: 'ann', key: 'first', lines: linesOf({ a: 1 }) }];
  const commit = await leaveOpen(stores, `select breakwater.reserve($1, $2)`, [sale.id, JSON.stringify(requests)]);
  const second = sale.reserve('ann');
  await someoneWaitsForLock(stores);
  await commit();
  expect(outcomeOf(await second)).toBe('409 limit_reached');
});

test('a cancel that waited for a confirm frees nothing', async () => {
  const sale = await openSale(api);
  const [hold] = [await sale.hold('ann'), await sale.hold('bob')];
  const commit = await confirmSlowly(hold);
  const cancel = sale.cancel(hold);
  await someoneWaitsForLock(stores);
  await commit();
  expect([outcomeOf(await cancel), await sale.counts()]).toEqual(['409 already_paid', { a: [8, 1, 1] }]);
});

test('a refund that waited for another of the same unit is refused', async () => {
  const sale = await openSale(api);
  const order = await sale.buy('ann');
  const commit = await changeSlowly({
    kind: 'refund',
    id: order.id,
    key: 'first',
    lines: linesOf({ a: 1 }),
    restock: true,
  });
  const second = sale.refund(order, { a: 1 }, true);
  await someoneWaitsForLock(stores);
  await commit();
  expect([outcomeOf(await second), await sale.counts()]).toEqual(['409 refund_too_large', { a: [10, 0, 0] }]);
});

test('an order that began first and commits last is not skipped by the feed, and holds no other up', async () => {
  const hold = await (await openSale(api)).hold('ann');
  const before = await feedAfter();
  const commit = await confirmSlowly(hold);
  const quick = await (await openSale(api)).buy('bob');
  const first = await feedAfter(before.nextCursor);
  await commit();
  const second = await feedAfter(first.nextCursor);
  expect([first.items, second.items]).toMatchObject([
    [{ order: { id: quick.id } }],
    [{ order: { paymentRef: 'slow' } }],
  ]);
});

test('an order that commits while one poller is numbering events comes after those for the next poller', async () => {
  const hold = await (await openSale(api)).hold('ann');
  const before = await feedAfter();
  const commitOrder = await confirmSlowly(hold);
  await (await openSale(api)).buy('bob');
  const commitPoll = await leaveOpen(stores, 'select breakwater.read_order_events(0, 1)');
  await commitOrder();
  const next = feedAfter(before.nextCursor);
  await someoneWaitsForLock(stores);
  await commitPoll();
  expect((await next).items.map(({ order }) => order.shopperId)).toEqual(['bob', 'ann']);
});

test('pollers that run beside the buyers all see every order once, in the same order', async () => {
  const sales = await times(3, () => openSale(api, { stock: { a: 20 } }));
  const before = await feedAfter();
  const poll = async () => {
    const ids = [];
    for (let page = before; ids.length < 60; ids.push(...page.items.map(({ order }) => order.id))) {
      page = await feedAfter(page.nextCursor, 7);
    }
    return ids;
  };
  const [orders, ...seen] = await Promise.all([
    times(60, (n) => sales[n % 3].buy(`buyer-${n}`)),
    poll(),
    poll(),
    poll(),
  ]);
  expect(seen[0].toSorted()).toEqual(orders.map(({ id }) => id).toSorted());
  expect(seen).toEqual([seen[0], seen[0], seen[0]]);
});

test.each([
  ["a sale's orders", (sale) => `/v1/sales/${sale.id}/orders`],
  ['the ledger', (sale) => `/v1/admin/sales/${sale.id}/ledger`],
  ["a shopper's reservations and orders", () => '/v1/admin/shoppers/ann'],
])('a page of %s is one statement', async (_, pathOf) => {
  const instance = start();
  const sale = await openSale(instance);
  await sale.buy('ann');
  await instance.settled();
  const meter = await stores.meter();
  expect([(await instance.admin.get(pathOf(sale))).status, meter.statements.length]).toEqual([200, 1]);
});
