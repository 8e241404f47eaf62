import { expect, test } from 'vitest';
import { openSale, times } from '../sales/sale-kit.ts';
import { useStripeShop } from './payment-kit.ts';

const REFUND = 'POST /v1/refunds';

const shop = await useStripeShop();
const { api, stores, stripe } = shop;
const { account } = stripe;

/** An order of three units, so that a refund of one could be sent twice. */
async function paidOrder() {
  const sale = await openSale(api, { limitPerShopper: 3 });
  const { intent, order } = await shop.buy(await sale.hold('ann', { a: 3 }));
  return {
    order,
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
  shop.mishaps(REFUND, 'lose_reply');
  // The SDK's own retry would get the stored reply.
  const lose = stripe.gateway.mishap;
  stripe.gateway.mishap = (call) => {
    stripe.gateway.limits.endpoint = 0;
    return lose(call);
  };
  expect((await refundOne()).state).toBe('pending');
  Object.assign(stripe.gateway, { mishap: () => undefined, limits: { endpoint: 25, account: 100 } });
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

test('a refund that Stripe refuses has failed, with the reason', async () => {
  const { order, refundOne } = await paidOrder();
  account.createRefund({ payment_intent: order.paymentRef, metadata: {} });
  expect(await refundOne()).toMatchObject({
    state: 'failed',
    failureReason: expect.stringContaining('refunded already'),
  });
});
