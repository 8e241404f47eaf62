// Stripe's record of a payment is the one source for its refunds and disputes. It is read before anything is sent.
import type Stripe from 'stripe';
import { call } from '../../postgres/calls.ts';
import { PURCHASE } from '../../postgres/database.ts';
import { fromStripeAmount, toStripeAmount } from './amounts.ts';
import { accepted, ask, hasSpentKey, type StripeRefusal } from './client.ts';
import type { Link } from './link.ts';
import { disputeFacts, holdsMoney, keptOf, type PaymentObject, refundFacts, statusOf } from './records.ts';

export interface Payment {
  orderId: string;
  paymentRef: string;
  currency: string;
  /** The database's time before Stripe is read, so that an older read never replaces a newer one. */
  readAt: string;
}

interface Unsent {
  id: string;
  amount: number;
  keyVersion: number;
}

/** A payment that got no order. */
interface Stray {
  reservationId: string;
  paymentRef: string;
  readNumber: number;
}

interface Doubts {
  orderIds: string[];
  strays: Stray[];
}

/** With no `why`, it has not failed. */
type Refused = Unsent & { why?: string };

/** The shopper has the money, so these are no failure, even while Stripe's lists do not yet show why. */
const NOTHING_OWED = ['charge_already_refunded', 'charge_disputed'];
const MAX_READS = 3;

const CHANGE_KEY = `
  update breakwater.refunds set key_version = key_version + 1, key_changed_at = now() where id = $1 and key_version = $2`;

/** Records what Stripe has, and sends what it lacks. A refusal means that the record may have changed meanwhile. */
export async function checkPayment(link: Link, payment: Payment): Promise<void> {
  let refusal: Refused | undefined;
  for (let reads = 0; reads < MAX_READS; reads++) {
    refusal = await checkOnce(link, payment, refusal);
    if (refusal === undefined) return;
  }
}

export async function checkOrder(link: Link, orderId: string): Promise<void> {
  const [payment] = await call<Payment[]>(link.database, 'take_payments', [orderId, null, 1], PURCHASE);
  if (payment !== undefined) await checkPayment(link, payment);
}

/**
 * Gives the ids of the orders whose records differ from these, and has the scheduled function check them. A payment
 * with no order is checked at once.
 */
export async function doubt(link: Link, objects: PaymentObject[]): Promise<string[]> {
  const seen = objects.map((object) => ({
    paymentRef: object.payment_intent,
    id: object.id,
    status: statusOf(object),
  }));
  const { orderIds, strays } = await call<Doubts>(link.database, 'doubt_payments', [JSON.stringify(seen)]);
  for (const stray of strays) await checkStray(link, stray);
  return orderIds;
}

/** For money that was captured though no order came of it. Stripe cannot refund it twice, and a refusal is a debt. */
export async function returnAll(link: Link, payment_intent: string): Promise<void> {
  const reply = await ask(() => link.stripe.refunds.create({ payment_intent }));
  if (!('refused' in reply) || NOTHING_OWED.includes(reply.code ?? '')) return;
  await doubt(link, [{ payment_intent, status: 'failed' } as Stripe.Refund]);
}

async function checkStray(link: Link, { reservationId, paymentRef: payment_intent, readNumber }: Stray): Promise<void> {
  const intent = accepted(await ask(() => link.stripe.paymentIntents.retrieve(payment_intent)));
  const { breakwater_checkout, breakwater_reservation } = intent.metadata;
  // The shop's own checkout may use the same account, and one payment of it may cover several holds.
  if (breakwater_checkout === undefined || breakwater_reservation !== reservationId) return;
  const refunds = accepted(await listRefunds(link, payment_intent));
  const disputes = await listDisputes(link, payment_intent);
  const kept = fromStripeAmount(keptOf(intent, refunds), intent.currency.toUpperCase());
  const facts = [reservationId, payment_intent, readNumber, kept, disputes.some(holdsMoney)];
  await call(link.database, 'record_kept_payment', facts, PURCHASE);
}

function listRefunds({ stripe }: Link, payment_intent: string): Promise<Stripe.Refund[] | StripeRefusal> {
  return ask(() => stripe.refunds.list({ payment_intent, limit: 100 }).autoPagingToArray({ limit: 10_000 }));
}

async function listDisputes({ stripe }: Link, payment_intent: string): Promise<Stripe.Dispute[]> {
  return accepted(await ask(() => stripe.disputes.list({ payment_intent }))).data;
}

async function checkOnce(link: Link, payment: Payment, refusal: Refused | undefined): Promise<Refused | undefined> {
  const { paymentRef: payment_intent, readAt } = payment;
  const listed = await listRefunds(link, payment_intent);
  // A payment of an account that the shop has left is then looked at only while something of it is unfinished.
  if ('refused' in listed) await record(link, payment, [], { readAt, dispute: null });
  const known = accepted(listed).reverse();
  const dispute = disputeFacts(await listDisputes(link, payment_intent));

  for (const unsent of await record(link, payment, known, { readAt, dispute, refusal })) {
    const reply = await send(link, payment, unsent, known);
    if ('refused' in reply)
      return { ...unsent, why: NOTHING_OWED.includes(reply.code ?? '') ? undefined : reply.refused };
    known.push(reply);
    await record(link, payment, [reply]);
  }
  return undefined;
}

function record(link: Link, { orderId }: Payment, refunds: Stripe.Refund[], rest: object = {}): Promise<Unsent[]> {
  const facts = JSON.stringify({ refunds: refunds.map(refundFacts), ...rest });
  return call(link.database, 'record_payment', [orderId, facts], PURCHASE);
}

async function send(
  link: Link,
  payment: Payment,
  { id, amount, keyVersion }: Unsent,
  known: Stripe.Refund[],
): Promise<Stripe.Refund | StripeRefusal> {
  const params = {
    payment_intent: payment.paymentRef,
    amount: await inStripesUnit(link, payment, amount, known),
    metadata: { breakwater_refund: id },
  };
  const idempotencyKey = `breakwater-refund-${id}-${keyVersion}`;
  try {
    return await ask(() => link.stripe.refunds.create(params, { idempotencyKey }));
  } catch (error) {
    if (hasSpentKey(error)) await link.database.query(CHANGE_KEY, [id, keyVersion], PURCHASE);
    throw error;
  }
}

/** Where Stripe's unit is finer than ours, the total was rounded. So the last refund is of exactly what is left. */
async function inStripesUnit(link: Link, payment: Payment, amount: number, known: Stripe.Refund[]): Promise<number> {
  const { paymentRef, currency } = payment;
  const asked = toStripeAmount(amount, currency);
  if (asked <= amount) return asked;
  const left = keptOf(accepted(await ask(() => link.stripe.paymentIntents.retrieve(paymentRef))), known);
  return amount < fromStripeAmount(left, currency) ? asked : left;
}
