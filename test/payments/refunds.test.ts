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

test.each(['error_before', 'error_after'])('after a stored 500 (%s) the refund is made once', async (mishap) => {
  const { refundOne, ours, stripes } = await paidOrder();
  shop.mishaps(REFUND, mishap);
  expect((await refundOne()).state).toBe('pending');
  await stores.sql(`update breakwater.refunds set key_changed_at = key_changed_at - interval '1 minute'`);
  await shop.reconcile();
  expect([(await ours()).state, stripes().length]).toEqual(['succeeded', 1]);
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

test('a refund that Stripe refuses has failed, unless the shopper has had everything back', async () => {
  const [partly, wholly] = [await paidOrder(), await paidOrder()];
  partly.inDashboard(2500);
  wholly.inDashboard();
  expect(await partly.refundOne()).toMatchObject({ state: 'failed', failureReason: expect.stringContaining('left') });
  expect((await wholly.refundOne()).state).toBe('succeeded');
  await shop.deliverAll();
  expect(await partly.read()).toMatchObject({ paymentState: 'paid', refundedTotal: 2500 });
  expect(await wholly.read()).toMatchObject({ paymentState: 'refunded', refundedTotal: 3000 });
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
  const feed = (await api.server.get('/v1/order-events?limit=100')).body.items;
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

test('a refund in the dashboard that makes good a failed one is not counted again', async () => {
  const { refundOne, stripes, inDashboard, read } = await paidOrder();
  await refundOne();
  account.endRefund(stripes()[0].id, 'failed');
  await shop.deliverAll();
  inDashboard(1000);
  await shop.deliverAll();
  expect((await read()).refundedTotal).toBe(1000);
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
