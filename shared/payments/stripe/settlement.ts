import type Stripe from 'stripe';
import { call } from '../../postgres/calls.ts';
import { PURCHASE } from '../../postgres/database.ts';
import type { Order } from '../../sales/order-schema.ts';
import type { ChargeConfirmation } from '../../sales/orders.ts';
import { fromStripeAmount, toStripeAmount } from './amounts.ts';
import { chargeOf } from './charge-of.ts';
import { accepted, ask, type StripeRefusal } from './client.ts';
import type { Checkout, Link } from './link.ts';
import { checkOrder, returnAll } from './repayments.ts';

type Session = Stripe.Checkout.Session;
type Intent = Stripe.PaymentIntent;

// Only the attempts have an index by reference.
const ORDER = `
  select breakwater.order_json(id) as item from breakwater.payment_attempts
  join breakwater.orders using (reservation_id, payment_ref) where payment_ref = $1 and provider = 'stripe'`;

/**
 * Takes a checkout as far as it can go: confirm, then capture or void. It acts only on what Stripe and PostgreSQL say
 * now, and each lets a step happen only once. So any number of instances can run it at once, or die at any line.
 */
export async function settle(link: Link, checkout: Checkout): Promise<void> {
  const names = [checkout.id, checkout.reservationId, checkout.sessionId];
  if (await advance(link, checkout)) await call(link.database, 'close_checkout', names, PURCHASE);
}

/** By a checkout's id or its reservation's. Use it after a wait, in which the checkout or its hold may have gone. */
export async function settleByName(link: Link, name: string): Promise<void> {
  for (const checkout of await link.checkouts.add(name)) await settle(link, checkout);
}

/** The order that this PaymentIntent of a page made, if any. */
export async function orderOf({ database }: Link, paymentRef: string): Promise<Order | undefined> {
  const [row] = await database.query<{ item: Order }>(ORDER, [paymentRef], PURCHASE);
  return row?.item;
}

/** True once nothing is left to do. */
async function advance(link: Link, checkout: Checkout): Promise<boolean> {
  const { sessionId, reservationId, isHeld, isPastAuthorization } = checkout;
  if (sessionId === null) return !isHeld;
  const reply = await readSession(link, sessionId);
  // It belongs to an account, or a mode, that the shop has since left.
  if ('refused' in reply && isPastAuthorization) return true;
  let session = accepted(reply);
  if (session.status === 'open' && !isHeld) {
    const expired = await ask(() => link.stripe.checkout.sessions.expire(sessionId));
    session = 'refused' in expired ? accepted(await readSession(link, sessionId)) : expired;
  }
  return session.status === 'complete' ? settlePayment(link, reservationId, session) : session.status === 'expired';
}

async function settlePayment(link: Link, id: string, session: Session): Promise<boolean> {
  let intent = session.payment_intent;
  if (typeof intent === 'string') intent = await readIntent(link, intent);
  if (intent === null) {
    const free = await link.orders.confirm({ id }, chargeOf(session, session.id));
    if ('order' in free) await link.orders.markPaid({ id: free.order.id }, 0, 'stripe');
    return true;
  }
  if (intent.status === 'requires_capture' || intent.status === 'succeeded') {
    const confirmation = await link.orders.confirm({ id }, chargeOf(session, intent.id));
    const wasCaptured = intent.status === 'succeeded';
    if (!wasCaptured) intent = await captureOrVoid(link, intent, confirmation);
    if (intent.status === 'succeeded') {
      await recordCapture(link, intent, confirmation);
      // Money that was taken before there was an order may also have gone back before then.
      if (wasCaptured && 'order' in confirmation) await checkOrder(link, confirmation.order.id);
      return true;
    }
  }
  // Any other status is on its way to one of those above or below.
  if (intent.status !== 'canceled' && intent.status !== 'requires_payment_method') return false;
  const order = await orderOf(link, intent.id);
  if (order?.paymentState === 'authorized') await doWithoutMoney(link, order);
  return true;
}

/** Stripe refuses a capture that another instance has made, or that the issuer declines. The second is voided. */
async function captureOrVoid(link: Link, intent: Intent, confirmation: ChargeConfirmation): Promise<Intent> {
  const { paymentIntents } = link.stripe;
  const afterwards = async (reply: Intent | StripeRefusal): Promise<Intent> =>
    'refused' in reply ? readIntent(link, intent.id) : reply;

  if ('order' in confirmation && confirmation.order.refundedTotal < confirmation.order.total) {
    const { total, refundedTotal, currency } = confirmation.order;
    const part = refundedTotal > 0 ? { amount_to_capture: toStripeAmount(total - refundedTotal, currency) } : {};
    const captured = await afterwards(await ask(() => paymentIntents.capture(intent.id, part)));
    if (captured.status !== 'requires_capture') return captured;
  }
  return afterwards(await ask(() => paymentIntents.cancel(intent.id)));
}

async function recordCapture(link: Link, intent: Intent, confirmation: ChargeConfirmation): Promise<void> {
  const id = orderIdOf(confirmation);
  if (id === undefined) return returnAll(link, intent.id);
  const amount = fromStripeAmount(intent.amount_received, intent.currency.toUpperCase());
  let result = await link.orders.markPaid({ id }, amount, 'stripe');
  // Someone captured too little in Stripe's dashboard. The order is given up, and that money goes back.
  if (result.outcome === 'wrong_amount' && 'order' in confirmation) {
    await giveUp(link, confirmation.order);
    result = await link.orders.markPaid({ id }, amount, 'stripe');
  }
  if ('order' in result && result.refundsToRepay.length > 0) await checkOrder(link, id);
}

async function doWithoutMoney(link: Link, order: Order): Promise<void> {
  if (order.amountToCapture > 0) return giveUp(link, order);
  // Refunds have left only units that are free.
  await link.orders.markPaid({ id: order.id }, 0, 'stripe');
}

/** Puts an unpaid order's units back on sale. */
async function giveUp(link: Link, { id, lines: bought }: Order): Promise<void> {
  const left = bought.map(({ itemId, quantity, refunded }) => ({ itemId, quantity: quantity - refunded }));
  const lines = left.filter(({ quantity }) => quantity > 0);
  const refund = { lines, restock: true, shipping: 0, tax: 0, reason: 'The payment could not be captured.' };
  const { outcome } = await link.orders.refund({ id }, 'breakwater-capture-failed', refund);
  if (outcome !== 'refunded' && outcome !== 'replayed') throw new Error(`Order ${id} changed: ${outcome}.`);
}

async function readIntent(link: Link, id: string): Promise<Intent> {
  return accepted(await ask(() => link.stripe.paymentIntents.retrieve(id)));
}

function readSession(link: Link, id: string): Promise<Session | StripeRefusal> {
  return ask(() => link.stripe.checkout.sessions.retrieve(id, { expand: ['payment_intent'] }));
}

/** The order that this very payment made, even if it has been refunded since. */
function orderIdOf(confirmation: ChargeConfirmation): string | undefined {
  if ('order' in confirmation) return confirmation.order.id;
  return confirmation.outcome === 'hold_lost' ? confirmation.orderId : undefined;
}
