import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { leaveOpen, openSale, someoneWaitsForLock, tally, times } from '../sales/sale-kit.ts';
import { useStripeShop } from './payment-kit.ts';

const REFUND = 'POST /v1/refunds';

const shop = await useStripeShop();
const { api, stores, stripe } = shop;
const { account } = stripe;

/** An order of three units, so that a refund of one could be sent twice. */
async function paidOrder(options?) {
  const sale = await openSale(api, { limitPerShopper: 3 });
  const { intent, order } = await shop.buy(await sale.hold('ann', { a: 3 }), options);
  return {
    sale,
    order,
    read: async () => (await api.server.get(`/v1/orders/${order.id}`)).body,
    inDashboard: (amount?: number) => account.createRefund({ payment_intent: intent.id, amount, metadata: {} }),
    refundOne: async () => (await sale.refund(order, { a: 1 }, true, 'key')).body,
    ours: async () => (await shop.find(order.id)).refunds[0],
    stripes: () => account.refundsOf(intent.id),
  };
}

test('a refund is sent to Stripe once, however often it is asked for', async () => {
  const { refundOne, ours, stripes } = await paidOrder();
  await times(5, refundOne);
  expect(await refundOne()).toMatchObject({ state: 'succeeded', amountToRepay: 1000 });
  expect(stripes()).toMatchObject([{ amount: 1000, metadata: { breakwater_refund: (await ours()).id } }]);
});

test('a refund whose replies were lost is not sent again after Stripe has forgotten its key', async () => {
  const { refundOne, ours, stripes } = await paidOrder();
  // The SDK tries once more by itself.
  shop.mishaps(REFUND, 'lose_reply', 'lose_reply');
  expect((await refundOne()).state).toBe('pending');
  shop.clock.aheadMs = 25 * 3_600_000;
  await shop.reconcile();
  expect([(await ours()).state, stripes().length]).toEqual(['succeeded', 1]);
});

const aDayPasses = () =>
  stores.sql(`update breakwater.refunds set key_changed_at = key_changed_at - interval '25 hours'`);

test.each(['error_before', 'error_after'])('after a stored 500 (%s) the refund is made once', async (mishap) => {
  const { refundOne, ours, stripes } = await paidOrder();
  shop.mishaps(REFUND, mishap);
  expect((await refundOne()).state).toBe('pending');
  await aDayPasses();
  await shop.reconcile();
  expect([(await ours()).state, stripes().length]).toEqual(['succeeded', 1]);
});

test('a refund that Stripe answers with a 500, and carries out hours later, is paid once', async () => {
  const { refundOne, ours, stripes } = await paidOrder();
  shop.mishaps(REFUND, 'error_later');
  await refundOne();
  await stores.sql(`update breakwater.refunds set key_changed_at = key_changed_at - interval '20 hours'`);
  await shop.reconcile();
  stripe.gateway.putOff.shift()();
  await aDayPasses();
  await shop.reconcile();
  expect([(await ours()).state, stripes().length]).toEqual(['succeeded', 1]);
});

test('if Stripe does pay a refund twice, both are recorded', async () => {
  const { refundOne, read } = await paidOrder();
  shop.mishaps(REFUND, 'error_later');
  await refundOne();
  await aDayPasses();
  await shop.reconcile();
  stripe.gateway.putOff.shift()();
  await shop.deliverAll();
  expect((await read()).refundedTotal).toBe(2000);
});

test('a pending refund is followed to its end, with or without a webhook, even if it fails after succeeding', async () => {
  const { order, refundOne, ours, stripes } = await paidOrder();
  account.refundStatus = 'pending';
  expect((await refundOne()).state).toBe('pending');
  account.endRefund(stripes()[0].id, 'succeeded');
  await shop.reconcile();
  expect((await ours()).state).toBe('succeeded');

  account.endRefund(stripes()[0].id, 'failed');
  stripe.events.held.reverse();
  await shop.deliverAll();
  const failed = { state: 'failed', failureReason: 'expired_or_canceled_card' };
  expect(await ours()).toMatchObject(failed);
  const told = (await shop.eventsOf(order.id)).filter(({ type }) => type === 'refund.failed');
  expect(told).toMatchObject([{ data: { refund: failed } }]);
  expect((await shop.reconcile()).dueInMs).toBeNull();
});

test.each([
  ['before', 2500, 500],
  ['while', 2500, 500],
  ['before', undefined, 0],
  ['while', undefined, 0],
])(
  'when the dashboard refunds %s ours is sent (%s), ours pays only what is left',
  async (when, amount, amountToRepay) => {
    const { order, inDashboard, refundOne, read } = await paidOrder();
    const race = [() => void inDashboard(amount)];
    if (when === 'before') race.shift()();
    stripe.gateway.mishap = ({ endpoint }) => (endpoint === REFUND ? race.shift()?.() : undefined);
    expect(await refundOne()).toMatchObject({ state: 'succeeded', amountToRepay });
    await shop.deliverAll();
    expect(await read()).toMatchObject({ paymentState: 'refunded', refundedTotal: 3000, amountOwed: 0 });
    expect(account.keptOf(order.paymentRef)).toBe(0);
    expect((await shop.eventsOf(order.id)).map(({ type }) => type)).not.toContain('refund.failed');
  },
);

test('a refund that Stripe refuses for no reason in its record has failed, and is owed', async () => {
  const { sale, order, read } = await paidOrder();
  account.intent(order.paymentRef).status = 'processing';
  expect((await sale.refund(order, { a: 3 }, true)).body).toMatchObject({
    state: 'failed',
    failureReason: expect.stringContaining('captured'),
  });
  expect((await read()).amountOwed).toBe(3000);
  expect((await shop.read({ id: order.reservationId })).paymentState).toBe('refund_due');

  const dueNow = async () => (await sale.report('/audit')).body.refundsDue;
  const [due] = await dueNow();
  expect(due).toMatchObject({ orderId: order.id, amount: 3000, reason: 'refund_failed' });
  await api.server.post(`/v1/refunds-due/${due.id}/repaid`);
  await shop.reconcile();
  expect([await dueNow(), (await read()).amountOwed]).toEqual([[], 0]);
});

test.each([
  ['its event', 'deliverAll'],
  ['the search', 'reconcile'],
])('a payment that got no order is owed if its refund fails, as %s alone tells', async (_way, learn) => {
  const sale = await openSale(api);
  const hold = await sale.hold('ann');
  const intent = account.pay((await shop.session(hold)).id, { capturesAtOnce: true });
  await sale.cancel(hold);
  await shop.deliverAll();
  expect((await sale.report('/audit')).body.refundsDue).toEqual([]);
  account.endRefund(account.refundsOf(intent.id)[0].id, 'failed');
  await shop[learn]();
  expect((await sale.report('/audit')).body.refundsDue).toMatchObject([{ paymentRef: intent.id, amount: 1000 }]);
  expect((await shop.read(hold)).paymentState).toBe('refund_due');
});

test("a hold is in Stripe's checkout or the shop's, never both", async () => {
  const sale = await openSale(api);
  const [atStripe, atShop] = [await sale.hold('ann'), await sale.hold('bob')];
  await shop.session(atStripe);
  await sale.handOff(atShop, 'cart');
  for (const { body } of [await sale.handOff(atStripe, 'cart'), await shop.checkout(atShop)]) {
    expect(body.code).toBe('in_checkout');
  }
  await sale.patch({ checkoutUrl: 'https://shop.example/drop' });
  expect((await shop.checkout(await sale.hold('cat'))).body.code).toBe('own_checkout');
});

test.each([
  ['lost', 'disputed', 0],
  ['won', 'succeeded', 1],
])('a refund of a disputed charge is not owed, and once that is %s it is %s', async (status, state, sent) => {
  const { order, refundOne, read, ours, stripes } = await paidOrder();
  const { id } = account.openDispute(order.paymentRef);
  expect((await refundOne()).state).toBe('disputed');
  expect(await read()).toMatchObject({ amountOwed: 0, dispute: { id, status: 'needs_response', amount: 3000 } });
  account.closeDispute(id, status);
  await shop.deliverAll();
  expect([(await ours()).state, stripes().length, (await read()).dispute.status]).toEqual([state, sent, status]);
  const told = (await shop.eventsOf(order.id)).map(({ type }) => type).slice(2);
  expect(told).toEqual(['order.refunded', 'order.disputed', 'order.disputed']);
});

test('with no event at all, the scheduled function finds refunds and disputes, behind pages of others', async () => {
  const [refunded, disputed, other] = [await paidOrder(), await paidOrder(), await paidOrder()];
  refunded.inDashboard(700);
  const { id } = account.openDispute(disputed.order.paymentRef);
  for (let n = 0; n < 120; n++) other.inDashboard(1);
  await shop.reconcile();
  expect([(await refunded.read()).refundedTotal, (await other.read()).refundedTotal]).toEqual([700, 120]);
  expect((await disputed.read()).dispute.status).toBe('needs_response');
  account.closeDispute(id, 'won');
  await shop.reconcile();
  expect((await disputed.read()).dispute.status).toBe('won');
  expect((await shop.reconcile()).payments).toBe(0);
});

test.each([1005, 1004])('ISK %i with tax, which Stripe counts in hundredths, is refunded exactly', async (price) => {
  const sale = await openSale(api, { currency: 'ISK', price });
  const { intent, order } = await shop.buy(await sale.hold('ann'), { automaticTax: true });
  const body = { lines: [{ itemId: 'a', quantity: 1 }], restock: true, tax: order.tax };
  const { body: refund } = await api.server.post(`/v1/orders/${order.id}/refunds`, body, { 'Idempotency-Key': 'k' });
  expect([intent.amount_received, account.keptOf(intent.id), refund.state]).toEqual([price * 110, 0, 'succeeded']);
  expect(await shop.orderOf({ id: order.reservationId })).toMatchObject({ paymentState: 'refunded', amountOwed: 0 });
});

test('a refund that may have been sent stays pending while Stripe refuses to search for it', async () => {
  const { order, refundOne, ours } = await paidOrder();
  shop.mishaps(REFUND, 'error_after');
  await refundOne();
  const setReference = (to: string) =>
    stores.sql('update breakwater.orders set payment_ref = $2 where id = $1', [order.id, to]);
  await setReference('pi_of_another_account');
  await expect(shop.reconcile()).rejects.toThrow('left for the next run');
  await setReference(order.paymentRef);
  await shop.reconcile();
  expect((await ours()).state).toBe('succeeded');
});

test("a whole refund in Stripe's dashboard ends the order once, however often it is reported", async () => {
  const { sale, order, inDashboard, read, ours } = await paidOrder({ shipping: 400 });
  inDashboard();
  const [event] = stripe.events.held;
  const commit = await leaveOpen(stores, 'select from breakwater.orders where id = $1 for update', [order.id]);
  const racing = times(2, () => shop.deliver(event));
  await someoneWaitsForLock(stores, 2);
  await commit();
  expect(tally([...(await racing), await shop.deliver(event)])).toEqual({ 200: 3 });
  expect(await read()).toMatchObject({
    paymentState: 'refunded',
    refundedTotal: 3400,
    refundedShipping: 400,
    lines: [{ refunded: 3, restocked: 0 }],
  });
  expect(await ours()).toMatchObject({ amount: 3400, state: 'succeeded', lines: [{ quantity: 3 }] });
  expect((await shop.eventsOf(order.id)).filter(({ type }) => type === 'order.refunded')).toHaveLength(1);
  const feed = (await api.services.sales.orders.events({ limit: 1000 })).items;
  expect(feed.at(-1)).toMatchObject({ type: 'order.refunded', order: { id: order.id } });
  expect(await sale.counts()).toEqual({ a: [7, 0, 3] });
});

test('a part refund in the dashboard takes no units, and later refunds pay only what is left', async () => {
  const { sale, order, inDashboard, read } = await paidOrder();
  inDashboard(700);
  await shop.deliverAll();
  expect(await read()).toMatchObject({ paymentState: 'paid', refundedTotal: 700, lines: [{ refunded: 0 }] });
  const { text } = await api.server.get(`/v1/sales/${sale.id}/orders`, { Accept: 'text/csv' });
  expect(parse(text, { columns: true })).toMatchObject([{ refundedAmount: '700' }]);

  expect((await sale.refund(order, { a: 3 }, true)).body).toMatchObject({ amount: 2300, state: 'succeeded' });
  expect([(await read()).paymentState, account.keptOf(order.paymentRef)]).toEqual(['refunded', 0]);
});

test('a refund that an earlier release recorded as failed, for a dispute, is no longer owed', async () => {
  const { order, refundOne, read } = await paidOrder();
  shop.mishaps(REFUND, 'unavailable', 'unavailable');
  const { id } = await refundOne();
  await stores.sql(`update breakwater.refunds set state = 'failed', failure_reason = 'Charged back.' where id = $1`, [
    id,
  ]);
  account.openDispute(order.paymentRef);
  await shop.reconcile();
  expect(await read()).toMatchObject({ amountOwed: 0, dispute: { status: 'needs_response' } });
});

test("a preview gives the server's sum, and changes nothing", async () => {
  const { sale, order, inDashboard, read, stripes } = await paidOrder();
  inDashboard(2500);
  await shop.deliverAll();
  const before = [await read(), await shop.eventsOf(order.id), await sale.counts()];
  const preview = (quantity: number) =>
    api.server.post(`/v1/orders/${order.id}/refunds/preview`, { lines: [{ itemId: 'a', quantity }], restock: true });
  expect((await preview(1)).body).toMatchObject({ amount: 500, amountToRepay: 500, state: 'pending' });
  expect((await preview(4)).body.code).toBe('refund_too_large');
  expect([await read(), await shop.eventsOf(order.id), await sale.counts()]).toEqual(before);
  expect(stripes()).toHaveLength(1);
});

test('of two staff who refund from the same view of an order, one is told that it is out of date', async () => {
  const { order } = await paidOrder();
  const body = { lines: [{ itemId: 'a', quantity: 1 }], restock: true };
  const ask = (n: number) =>
    api.server.post(`/v1/orders/${order.id}/refunds`, body, {
      'Idempotency-Key': `k${n}`,
      'If-Match': `"${order.revision}"`,
    });
  for (const _repeat of [1, 2]) expect(tally(await times(2, ask))).toEqual({ 201: 1, '412 out_of_date': 1 });
});

test('an order whose money has all gone back is not left to be shipped', async () => {
  const { inDashboard, refundOne, read } = await paidOrder();
  inDashboard(2500);
  await shop.deliverAll();
  expect((await refundOne()).amount).toBe(500);
  expect(await read()).toMatchObject({ paymentState: 'refunded', refundedTotal: 3000 });
});

test('a refund in the dashboard that makes good a failed one is not counted again', async () => {
  const { refundOne, stripes, inDashboard, read } = await paidOrder();
  await refundOne();
  account.endRefund(stripes()[0].id, 'failed');
  await shop.deliverAll();
  expect((await read()).amountOwed).toBe(1000);
  inDashboard(1000);
  await shop.deliverAll();
  expect(await read()).toMatchObject({ refundedTotal: 1000, amountOwed: 0 });
});

test('a refund in the dashboard is found though it came before the order, or before its capture was recorded', async () => {
  const sale = await openSale(api);
  const [early, crossing] = [await sale.hold('ann'), await sale.hold('bob')];
  const intent = account.pay((await shop.session(early)).id, { capturesAtOnce: true });
  account.createRefund({ payment_intent: intent.id, metadata: {} });
  stripe.events.held.reverse();
  await shop.deliverAll();

  const { id } = await shop.pay(crossing);
  shop.mishaps('POST /v1/payment_intents/:id/capture', 'error_after');
  expect((await shop.deliver(stripe.events.held.at(-1))).status).toBe(503);
  account.createRefund({ payment_intent: id, metadata: {} });
  await shop.deliver(stripe.events.held.at(-1));
  for (const hold of [early, crossing]) expect((await shop.orderOf(hold)).paymentState).toBe('refunded');
});

test('a failed refund that is paid in the dashboard, and marked as repaid before its event, counts once', async () => {
  const { sale, refundOne, stripes, inDashboard, read } = await paidOrder();
  const { id } = await refundOne();
  account.endRefund(stripes()[0].id, 'failed');
  await shop.deliverAll();
  inDashboard(1000);
  expect((await api.server.post(`/v1/refunds-due/${id}/repaid`)).status).toBe(204);
  await shop.deliverAll();
  expect(await read()).toMatchObject({ refundedTotal: 1000, amountOwed: 0 });
  expect((await sale.report('/audit')).body.refundsDue).toEqual([]);
});
