// Money that was captured though no order came of it, and what is owed of it when Stripe cannot pay it back.
import { describe, expect, test, vi } from 'vitest';
import { ApiError } from '../../cli/dev/stripe/objects.ts';
import { openSale, tally, times } from '../sales/sale-kit.ts';
import { useStripeShop } from './payment-kit.ts';

const shop = await useStripeShop();
const { api, stripe } = shop;
const { account, events } = stripe;

const TOLD = `
  select data from breakwater.webhook_messages
  where type = 'payment.refund_due' and data ->> 'paymentRef' = $1 order by created_at`;

/** It is captured at once, and its hold is cancelled, which settles it. `meanwhile` comes between the two. */
async function strayPayment({ terms = {}, meanwhile = (_intentId: string) => {} } = {}) {
  const sale = await openSale(api, terms);
  const hold = await sale.hold('ann');
  const { id } = account.pay((await shop.session(hold)).id, { capturesAtOnce: true });
  meanwhile(id);
  await sale.cancel(hold);
  await api.settled();
  const due = async () => (await sale.report('/audit')).body.refundsDue;
  return {
    id,
    failRefund: (n: number) => account.endRefund(account.refundsOf(id)[n].id, 'failed'),
    markRepaid: async () => api.server.post(`/v1/refunds-due/${(await due())[0].id}/repaid`),
    owed: async () => (await due()).map(({ amount }) => amount),
    state: async () => (await shop.read(hold)).paymentState,
    told: async () => (await shop.stores.sql(TOLD, [id])).map(({ data }) => data),
  };
}

const inDashboard = (payment_intent: string, amount?: number) =>
  account.createRefund({ payment_intent, amount, metadata: {} });

describe.each([
  ['events', shop.deliverAll],
  ['the search', shop.reconcile],
])('by %s alone', (_way, learn) => {
  test.each([
    ['JPY', 1200],
    ['ISK', 1200],
    ['MGA', 500_000],
  ])('a failed refund of %s %i is owed in our unit', async (currency, price) => {
    const { failRefund, owed } = await strayPayment({ terms: { currency, price } });
    failRefund(0);
    await learn();
    expect(await owed()).toEqual([price]);
  });

  test('a failed refund that was made again before it was heard of is not owed', async () => {
    const { id, failRefund, owed, state } = await strayPayment();
    failRefund(0);
    inDashboard(id);
    await learn();
    expect([await owed(), await state()]).toEqual([[], 'voided']);
  });

  test('refunds in the dashboard pay the debt off, and it is back if they fail', async () => {
    const { id, failRefund, owed, state } = await strayPayment();
    for (const [step, amounts, paymentState] of [
      [() => failRefund(0), [1000], 'refund_due'],
      [() => inDashboard(id, 300), [700], 'refund_due'],
      [() => inDashboard(id), [], 'refunded'],
      [() => failRefund(1), [300], 'refund_due'],
      [() => failRefund(2), [1000], 'refund_due'],
    ]) {
      step();
      await learn();
      expect([await owed(), await state()]).toEqual([amounts, paymentState]);
    }
  });

  test('a debt that was marked as repaid is back if the refund that paid it fails', async () => {
    const { id, failRefund, markRepaid, owed } = await strayPayment();
    failRefund(0);
    await learn();
    inDashboard(id);
    await markRepaid();
    await learn();
    failRefund(1);
    await learn();
    expect(await owed()).toEqual([1000]);
  });

  test.each([
    ['lost', []],
    ['won', [1000]],
  ])('a refund that failed for a dispute is not owed until that is won (%s)', async (status, amounts) => {
    const { id, failRefund, owed } = await strayPayment();
    const dispute = account.openDispute(id);
    failRefund(0);
    await learn();
    expect(await owed()).toEqual([]);
    account.closeDispute(dispute.id, status);
    await learn();
    expect(await owed()).toEqual(amounts);
  });

  test('a debt is not owed while the bank has taken the money', async () => {
    const { id, failRefund, owed } = await strayPayment();
    failRefund(0);
    await learn();
    const dispute = account.openDispute(id);
    await learn();
    expect(await owed()).toEqual([]);
    account.closeDispute(dispute.id, 'won');
    await learn();
    expect(await owed()).toEqual([1000]);
  });

  test('a payment whose refund was refused for a dispute is owed once that is won', async () => {
    const { id, owed } = await strayPayment({ meanwhile: account.openDispute });
    await learn();
    expect(await owed()).toEqual([]);
    account.closeDispute(account.disputesOf(id)[0].id, 'won');
    await learn();
    expect(await owed()).toEqual([1000]);
  });

  test('a debt that was repaid some other way stays repaid, through a dispute too', async () => {
    const { id, failRefund, markRepaid, owed, state } = await strayPayment();
    failRefund(0);
    await learn();
    await markRepaid();
    failRefund(0);
    await learn();
    const dispute = account.openDispute(id);
    await learn();
    account.closeDispute(dispute.id, 'won');
    await learn();
    expect([await owed(), await state()]).toEqual([[], 'refunded']);
  });

  test('the part that was repaid some other way is not owed again when the refund of the rest fails', async () => {
    const { id, failRefund, markRepaid, owed, state } = await strayPayment();
    for (const [step, amounts] of [
      [() => failRefund(0), [1000]],
      [() => inDashboard(id, 700), [300]],
      [markRepaid, []],
      [() => failRefund(1), [700]],
      [() => inDashboard(id, 500), [200]],
      [markRepaid, []],
      [() => failRefund(2), [500]],
      [() => inDashboard(id, 500), []],
    ]) {
      await step();
      await learn();
      expect([await owed(), await state()]).toEqual([amounts, amounts.length > 0 ? 'refund_due' : 'refunded']);
    }
  });

  test("the failed refund of a payment in the shop's own checkout is not put down to its lost hold", async () => {
    const sale = await openSale(api);
    const [kept, lost] = [await sale.hold('ann'), await sale.hold('bob')];
    const id = `pi_${sale.id}`;
    const metadata = { breakwater_reservation: lost.id };
    account.records.intents[id] = { id, status: 'succeeded', amount_received: 1000, currency: 'usd', metadata };
    await sale.cancel(lost);
    for (const hold of [kept, lost]) await sale.confirm(hold, id);
    account.endRefund(inDashboard(id).id, 'failed');
    await learn();
    expect((await sale.report('/audit')).body.refundsDue).toEqual([]);
  });
});

test('events that come at once, twice and backwards make one debt', async () => {
  const { failRefund, owed } = await strayPayment();
  failRefund(0);
  const early = events.held.splice(0).reverse();
  const replies = await times(3 * early.length, (n) => shop.deliver(early[n % early.length]));
  expect([tally(replies), await owed()]).toEqual([{ 200: replies.length }, [1000]]);
});

test("an order's payment that was also reported for a lost hold is owed once", async () => {
  const sale = await openSale(api);
  const [kept, lost] = [await sale.hold('ann'), await sale.hold('bob')];
  const { intent, order } = await shop.buy(kept);
  await sale.cancel(lost);
  await sale.confirm(lost, intent.id);
  await sale.refund(order, { a: 1 }, true);
  account.endRefund(account.refundsOf(intent.id)[0].id, 'failed');
  await shop.deliverAll();
  expect((await sale.report('/audit')).body.refundsDue).toMatchObject([{ orderId: order.id }]);
});

test('a failure that Stripe cannot be asked about is a 503, and its repeat is heard', async () => {
  const { failRefund, owed } = await strayPayment();
  failRefund(0);
  shop.mishaps('GET /v1/refunds', 'unavailable', 'unavailable');
  expect((await shop.deliver(events.held.at(-1))).status).toBe(503);
  await shop.deliverAll();
  expect(await owed()).toEqual([1000]);
});

test.each([null, 'pi_unknown'])('a failed refund of the payment %s costs no call to Stripe', async (payment_intent) => {
  stripe.gateway.mishap = () => 'unavailable';
  const refund = { id: 're_other', object: 'refund', status: 'failed', amount: 5, currency: 'xyz', payment_intent };
  events.emit('refund.failed', refund);
  expect((await shop.deliver(events.held.at(-1))).status).toBe(200);
});

describe('a slow read of Stripe does not replace a newer one', () => {
  /** Delivers the latest event. `meanwhile` comes after Stripe has been read for it, and before that is recorded. */
  async function deliverSlowly(meanwhile: () => void) {
    const held = shop.stores.faults.postgres.holdRequest('record_kept_payment');
    const slow = shop.deliver(events.held.splice(0).at(-1));
    await held.reached;
    meanwhile();
    await shop.deliverAll();
    held.release();
    expect((await slow).status).toBe(200);
  }

  test('to list money that has gone back', async () => {
    const { id, failRefund, owed, state, told } = await strayPayment();
    failRefund(0);
    await deliverSlowly(() => inDashboard(id));
    expect([await owed(), await state(), await told()]).toEqual([[], 'voided', []]);
  });

  test('to drop a debt', async () => {
    const { id, failRefund, owed, state } = await strayPayment();
    failRefund(0);
    await shop.deliverAll();
    inDashboard(id);
    await deliverSlowly(() => failRefund(1));
    expect([await owed(), await state()]).toEqual([[1000], 'refund_due']);
  });
});

test('a debt that grows is told of again, and marking the smaller one does not clear it', async () => {
  const { id, failRefund, owed, told } = await strayPayment();
  failRefund(0);
  inDashboard(id, 700);
  await shop.deliverAll();
  const [smaller] = await told();
  failRefund(1);
  await shop.deliverAll();
  const { status } = await api.server.post(`/v1/refunds-due/${smaller.id}/repaid`);
  expect([status, await owed()]).toEqual([404, [1000]]);
  expect(await told()).toMatchObject([{ amount: 300 }, { amount: 1000 }]);
});

test('a payment that Stripe refuses to refund is owed, and is not tried again', async () => {
  using _refusal = vi.spyOn(account, 'createRefund').mockImplementation(() => {
    throw new ApiError(400, 'charge_not_refundable', 'This charge cannot be refunded.');
  });
  const { owed, state, told } = await strayPayment();
  expect([await owed(), await state(), await shop.unsettled()]).toEqual([[1000], 'refund_due', 0]);
  expect(await told()).toMatchObject([{ amount: 1000, reason: 'refund_failed' }]);
});

test('a debt still shows after another payment for its hold has had to wait for Stripe', async () => {
  const sale = await openSale(api);
  const hold = await sale.hold('ann');
  await shop.pay(hold);
  stripe.gateway.mishap = () => 'unavailable';
  await sale.cancel(hold);
  await sale.confirm(hold, 'elsewhere', { captured: true });
  expect((await shop.deliver(events.held.at(-1))).status).toBe(503);
  await api.settled();
  stripe.gateway.mishap = () => undefined;
  await shop.deliverAll();
  expect((await shop.read(hold)).paymentState).toBe('refund_due');
});
