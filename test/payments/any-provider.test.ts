import { parse } from 'csv-parse/sync';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  leaveOpen,
  linesOf,
  openSale,
  outcomeOf,
  runOut,
  someoneWaitsForLock,
  tally,
  times,
  useShop,
} from '../sales/sale-kit.ts';
import { recordEvents } from './payment-kit.ts';

const { stores, start } = await useShop();
const api = start();
const eventsOf = await recordEvents(stores);

const paid = (order, body?) => api.server.post(`/v1/orders/${order.id}/paid`, body);
const read = async (order) => (await api.server.get(`/v1/orders/${order.id}`)).body;
const typesOf = async (order) => (await eventsOf(order.id)).map(({ type }) => type);
const confirm = (hold, extras) =>
  api.server.post(`/v1/reservations/${hold.id}/confirm`, { paymentRef: 'p', ...extras });
const refund = (order, body, key = crypto.randomUUID()) =>
  api.server.post(`/v1/orders/${order.id}/refunds`, body, { 'Idempotency-Key': key });

test('an order is paid only when its capture is reported, and says so once', async () => {
  const sale = await openSale(api);
  const order = await sale.buy('ann');
  expect(order).toMatchObject({ paymentState: 'authorized', amountToCapture: 1000, capturedTotal: 0, paidAt: null });
  expect(await typesOf(order)).toEqual(['order.created']);
  expect(outcomeOf(await paid(order, { amount: 999 }))).toBe('422 wrong_amount');
  expect(outcomeOf(await paid(order, { amount: 1001 }))).toBe('422 wrong_amount');

  for (const { body } of await times(5, () => paid(order))) {
    expect(body).toMatchObject({ paymentState: 'paid', amountToCapture: 0, capturedTotal: 1000, refundsToRepay: [] });
  }
  expect(await eventsOf(order.id)).toMatchObject([
    { type: 'order.created' },
    { type: 'order.paid', data: await read(order) },
  ]);
  const feed = (await api.server.get('/v1/order-events?limit=100')).body.items;
  expect(feed.filter((event) => event.order.id === order.id).map(({ type }) => type)).toEqual(['order.created']);
  expect((await paid({ id: 'nothing' })).status).toBe(404);
});

test('confirm, crash, refund with restock, resell: the retry is told to void', async () => {
  const sale = await openSale(api, { stock: { a: 1 } });
  const hold = await sale.hold('ann');
  const { body: order } = await confirm(hold, { shipping: 500, tax: 80 });
  const body = { lines: linesOf({ a: 1 }), restock: true };
  const first = await refund(order, body, 'key');
  expect(first.body).toMatchObject({ amount: 1580, shipping: 500, amountToRepay: 0, state: 'uncaptured' });
  expect((await refund(order, body, 'key')).body).toEqual(first.body);
  await sale.buy('bob');

  expect((await confirm(hold, {})).body).toMatchObject({ status: 409, code: 'hold_lost', orderId: order.id });
  expect(outcomeOf(await paid(order))).toBe('409 order_voided');
  expect(await read(order)).toMatchObject({ paymentState: 'voided', amountToCapture: 0 });

  // Had the capture got through after all, the money is owed, and nothing is shipped.
  expect((await paid(order, { amount: 1580 })).body).toMatchObject({
    paymentState: 'refunded',
    refundsToRepay: [{ id: first.body.id, amountToRepay: 1580, state: 'manual' }],
  });
  expect(await typesOf(order)).toEqual(['order.created', 'order.refunded']);
});

test('what was refunded before the capture is not to be captured', async () => {
  const sale = await openSale(api, { limitPerShopper: 3 });
  const hold = await sale.hold('ann', { a: 3 });
  await sale.refund((await sale.confirm(hold)).body, { a: 1 }, true);
  expect((await sale.confirm(hold)).body).toMatchObject({ total: 3000, amountToCapture: 2000 });
});

test('whenever refunds and the capture cross, what the shop keeps is what the order is worth', async () => {
  const sale = await openSale(api, { stock: { a: 1000 }, limitPerShopper: 4 });
  const counts = fc.tuple(fc.nat(2), fc.nat(1), fc.nat(1));
  const property = fc.asyncProperty(counts, async ([early, crossing, late]) => {
    const hold = await sale.hold(crypto.randomUUID(), { a: 4 });
    const { body: order } = await confirm(hold, { shipping: 300 });
    const refundUnits = (count: number) => times(count, () => sale.refund(order, { a: 1 }, false));
    await refundUnits(early);
    const amount = (await confirm(hold, {})).body.amountToCapture;
    await refundUnits(crossing);
    await Promise.all([paid(order, { amount }), refundUnits(late)]);

    const { refunds } = (await api.admin.get(`/v1/admin/payments?q=${order.id}`)).body;
    const { total, refundedTotal } = await read(order);
    expect(refunds.reduce((kept, { amountToRepay }) => kept - amountToRepay, amount)).toBe(total - refundedTotal);
  });
  await fc.assert(property, { seed: 15, numRuns: 20 });
});

test('a report of the capture, or a refund, that meets an uncommitted report waits and then sees it', async () => {
  const sale = await openSale(api);
  const order = await sale.buy('ann');
  const commit = await leaveOpen(stores, 'select breakwater.mark_order_paid($1, null, null, null)', [order.id]);
  const racing = Promise.all([paid(order), sale.refund(order, { a: 1 }, true)]);
  await someoneWaitsForLock(stores, 2);
  await commit();
  const [again, refunded] = await racing;
  expect(again.headers.get('Idempotent-Replayed')).toBe('true');
  expect(refunded.body).toMatchObject({ state: 'manual', amountToRepay: 1000 });
});

test('shipping and tax are recorded, refunded up to what was charged, and exported', async () => {
  const sale = await openSale(api, { stock: { a: 5, b: 5 }, limitPerShopper: 2 });
  const { body: order } = await confirm(await sale.hold('ann', { a: 1, b: 1 }), { shipping: 500, tax: 160 });
  expect(order).toMatchObject({ subtotal: 2000, total: 2660 });
  await paid(order);

  expect((await refund(order, { shipping: 200 }, 'key')).body).toMatchObject({
    lines: [],
    amountToRepay: 200,
    state: 'manual',
  });
  expect(outcomeOf(await refund(order, { shipping: 201 }, 'key'))).toBe('422 idempotency_key_reused');
  const tooMuch = await refund(order, { lines: linesOf({ a: 1 }), restock: true, shipping: 301 });
  expect(tooMuch.body).toMatchObject({
    code: 'refund_too_large',
    refundable: 300,
    detail: expect.stringContaining('shipping'),
  });
  expect((await refund(order, {})).body.detail).toContain('lines, shipping or tax');
  await refund(order, { lines: linesOf({ b: 1 }), restock: false, tax: 80 });

  const { text } = await api.server.get(`/v1/sales/${sale.id}/orders`, { Accept: 'text/csv' });
  expect(parse(text, { columns: true })).toMatchObject([
    { paymentState: 'paid', shipping: '500', tax: '160', refundedAmount: '280', amountUnit: '0.01 USD' },
    { paymentState: 'paid', shipping: '0', tax: '0', refundedAmount: '1000' },
  ]);

  await refund(order, { lines: linesOf({ a: 1 }), restock: false, shipping: 300, tax: 80 });
  expect(await read(order)).toMatchObject({ paymentState: 'refunded', refundedTotal: 2660, refundedShipping: 500 });
  expect(await sale.counts()).toEqual({ a: [4, 0, 1], b: [4, 0, 1] });
});

test.each([
  ['JPY', '1 JPY'],
  ['KWD', '0.001 KWD'],
])('the export names the unit of %s', async (currency, amountUnit) => {
  const sale = await openSale(api, { currency });
  await sale.buy('ann');
  const { text } = await api.server.get(`/v1/sales/${sale.id}/orders`, { Accept: 'text/csv' });
  expect(parse(text, { columns: true })).toMatchObject([{ amountUnit }]);
});

test("a hold's metadata reaches its order and its events", async () => {
  const sale = await openSale(api);
  const metadata = { cartId: 'c-7', gift: 'yes' };
  const path = `/v1/sales/${sale.id}/reservations`;
  const hold = await api.shopper('ann').post(path, { lines: linesOf({ a: 1 }), metadata }, { 'Idempotency-Key': 'k' });
  const { body: order } = await sale.confirm(hold.body);
  await paid(order);
  const { body: refunded } = await sale.refund(order, { a: 1 }, true);
  expect(order.metadata).toEqual(metadata);
  expect((await eventsOf(order.id)).map(({ data }) => data)).toMatchObject([
    { metadata },
    { metadata },
    { metadata, refund: refunded },
  ]);
});

test('support finds every attempt, refused or not, by any of its ids', async () => {
  const sale = await openSale(api, { stock: { a: 1 } });
  const late = await sale.hold('cy');
  await runOut(stores, late);
  const hold = await sale.hold('di');
  const { body: order } = await sale.confirm(hold, 'pay-first');
  await times(3, () => sale.confirm(hold, 'pay-twice'));
  await sale.confirm(late, 'pay-late');
  const { body: refunded } = await sale.refund(order, { a: 1 }, true);
  const neverPaid = await sale.hold('ed');
  const find = async (query: string) => (await api.admin.get(`/v1/admin/payments?${query}`)).body;

  expect(await find('q=%20pay-late%20')).toMatchObject({
    shopperIds: ['cy'],
    attempts: [
      {
        paymentRef: 'pay-late',
        outcome: 'hold_lost',
        reservationId: late.id,
        orderId: null,
        createdAt: expect.any(String),
      },
    ],
  });
  for (const query of [`q=${order.id}`, `q=${hold.id.toUpperCase()}`, 'q=pay-twice', 'q=di', 'shopperId=di']) {
    expect(await find(query)).toMatchObject({
      shopperIds: ['di'],
      attempts: [{ outcome: 'already_paid' }, { outcome: 'confirmed', orderId: order.id }],
      refunds: [refunded],
      nextCursor: null,
    });
  }
  const { nextCursor } = await find('shopperId=di&limit=1');
  expect((await find(`shopperId=di&limit=1&cursor=${nextCursor}`)).attempts).toMatchObject([
    { paymentRef: 'pay-first' },
  ]);
  expect(await find(`q=${neverPaid.id}`)).toMatchObject({ shopperIds: ['ed'], attempts: [] });
  expect(await find('q=nobody')).toMatchObject({ shopperIds: [], attempts: [] });
  expect((await find('')).status).toBe(400);
  expect((await find('q=%00')).status).toBe(400);
});

test('a confirm, a capture and a refund send the cache nothing, not even in the background', async () => {
  const sale = await openSale(api);
  const hold = await sale.hold('ann');
  await api.settled();
  const meter = await stores.meter();
  const { body: order } = await sale.confirm(hold);
  await paid(order);
  expect((await sale.refund(order, { a: 1 }, true)).status).toBe(201);
  await api.settled();
  expect(meter.redisCalls.join()).not.toContain(':cache:');
  expect(meter.statements.join()).not.toContain('outbox');
});

test("a shop that keeps to the first release's recipe, and reports no capture, gets the answers that it acts on", async () => {
  const sale = await openSale(api, { limitPerShopper: 2 });
  const hold = await sale.hold('ann', { a: 2 });
  const { body: order } = await sale.confirm(hold);
  expect((await sale.refund(order, { a: 1 }, true)).body.amount).toBe(1000);
  expect((await sale.confirm(hold)).body).toMatchObject({ id: order.id, total: 2000, refundedTotal: 1000 });

  // When it changes over, it reports what it has captured, and from then on is told what to pay back.
  expect((await paid(order, { amount: 2000 })).body).toMatchObject({ paymentState: 'paid', capturedTotal: 2000 });
  expect((await sale.refund(order, { a: 1 }, true)).body).toMatchObject({ amount: 1000, amountToRepay: 1000 });
});

test('shoppers who poll their orders share statements', async () => {
  const sale = await openSale(api);
  const orders = [await sale.buy('ann'), await sale.buy('bob')];
  const meter = await stores.meter();
  const replies = await times(200, (n) => api.shopper('ann').get(`/v1/orders/${orders[n % 2].id}`));
  expect(tally(replies)).toEqual({ 200: 100, '404 not_found': 100 });
  expect(meter.statements.filter((statement) => JSON.stringify(statement).includes('order_json')).length).toBeOneOf([
    1, 2, 3, 4, 5,
  ]);
});

test('without Stripe, checkout says what to set, and the job calls no store', async () => {
  const halfSetUp = start({ STRIPE_SECRET_KEY: 'sk_test_of_the_shop' });
  const hold = await (await openSale(api)).hold('ann');
  expect(outcomeOf(await halfSetUp.server.post(`/v1/reservations/${hold.id}/checkout`))).toBe('409 stripe_not_set_up');
  stores.faults.postgres.down();
  expect((await halfSetUp.admin.post('/v1/admin/jobs/run')).body.jobs.reconcilePayments).toEqual({ ok: true });
});
