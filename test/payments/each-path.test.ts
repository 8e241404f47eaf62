// Stripe's events and the scheduled function stand in for each other, so each is tried here without the other.
import { describe, expect, test } from 'vitest';
import { openSale, runOut } from '../sales/sale-kit.ts';
import { useStripeShop } from './payment-kit.ts';

const CAPTURE = 'POST /v1/payment_intents/:id/capture';

const shop = await useStripeShop();
const { api, stores, stripe } = shop;
const { account, events } = stripe;

async function paidOrder() {
  const sale = await openSale(api, { limitPerShopper: 3 });
  const hold = await sale.hold('ann', { a: 3 });
  const { intent, order } = await shop.buy(hold);
  return {
    intent,
    read: () => shop.orderOf(hold),
    refundOne: async () => (await sale.refund(order, { a: 1 }, true)).body,
    refundState: async () => (await shop.find(order.id)).refunds[0].state,
  };
}

describe.each([
  ['events', shop.deliverAll],
  ['the scheduled function', shop.reconcile],
])('by %s alone', (_way, learn) => {
  test('a late payment whose unit has gone is voided', async () => {
    const sale = await openSale(api, { stock: { a: 1 } });
    const hold = await sale.hold('ann');
    const intent = await shop.pay(hold);
    await runOut(stores, hold);
    await sale.hold('bob');
    await learn();
    expect([intent.status, (await shop.read(hold)).paymentState]).toEqual(['canceled', 'voided']);
  });

  test.each([
    ['is made at last', () => {}, 'paid', 1000],
    ['turns out to have been made', ({ id }) => account.capture(id), 'paid', 1000],
    ['is declined', ({ id }) => account.uncapturable.add(id), 'voided', 0],
    ['has lapsed', ({ id }) => account.cancel(id), 'voided', 0],
    ['was made for too little', ({ id }) => account.capture(id, 400), 'refunded', 0],
  ])('a capture that met an outage, and %s, is settled', async (_name, upset, paymentState, kept) => {
    const hold = await (await openSale(api)).hold('ann');
    const intent = await shop.pay(hold);
    shop.mishaps(CAPTURE, 'unavailable', 'unavailable');
    expect((await shop.deliver(events.held.at(-1))).status).toBe(503);
    upset(intent);
    await learn();
    expect([(await shop.orderOf(hold)).paymentState, account.keptOf(intent.id)]).toEqual([paymentState, kept]);
    expect(await shop.unsettled()).toBe(0);
  });

  test.each(['succeeded', 'failed'])('a pending refund that has %s is recorded so', async (status) => {
    const { intent, refundOne, refundState } = await paidOrder();
    account.refundStatus = 'pending';
    await refundOne();
    await learn();
    account.endRefund(account.refundsOf(intent.id)[0].id, status);
    await learn();
    expect(await refundState()).toBe(status);
  });

  test('a refund that fails when it is too old for the search is owed', async () => {
    const { intent, refundOne, read } = await paidOrder();
    await refundOne();
    await learn();
    const [refund] = account.refundsOf(intent.id);
    refund.created -= 2 * 86_400;
    await stores.sql(`update breakwater.stripe_checks set due_at = due_at - interval '2 days'`);
    account.endRefund(refund.id, 'failed');
    await learn();
    expect((await read()).amountOwed).toBe(1000);
  });

  test('a dispute is recorded, and once it is won, too old for the search, the refund that waited is sent', async () => {
    const { intent, refundOne, refundState, read } = await paidOrder();
    const dispute = account.openDispute(intent.id);
    await learn();
    expect((await read()).dispute.status).toBe('needs_response');
    expect((await refundOne()).state).toBe('disputed');
    dispute.created -= 2 * 86_400;
    events.emit('charge.dispute.updated', Object.assign(dispute, { status: 'under_review' }));
    await learn();
    expect((await read()).dispute.status).toBe('under_review');
    account.closeDispute(dispute.id, 'won');
    await learn();
    expect([await refundState(), account.keptOf(intent.id)]).toEqual(['succeeded', 2000]);
  });
});
