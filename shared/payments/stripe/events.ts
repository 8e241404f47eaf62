import { Fault } from '../../runtime/fault.ts';
import { refuse } from '../../runtime/setting-kinds.ts';
import { sleep } from '../../runtime/time.ts';
import { STRIPE_SETTINGS } from '../settings.ts';
import { isLiveKey } from './client.ts';
import type { Link } from './link.ts';
import { keepHold } from './pages.ts';
import type { PaymentObject } from './records.ts';
import { checkOrder, doubt } from './repayments.ts';
import { orderOf, settle, settleByName } from './settlement.ts';

/** Stripe holds a shopper back for 10 s at most while its event is answered. */
const MAX_REPLY_WAIT_MS = 8000;
const MAX_WAIT_MS = 60_000;
/** Of the time that a platform allows after a reply, what is left for the settlement itself. */
const SETTLE_MS = 10_000;

export type Receipt = 'received' | 'bad_signature' | 'thin_event';

/** An event only says what to look at: the facts are read from Stripe afresh, so one that is late or untrue does no harm. */
export async function receiveEvent(link: Link, body: string, signature: string): Promise<Receipt> {
  const { webhooks, errors } = link.stripe;
  const { settings } = link.runtime;
  const secret =
    settings.of(STRIPE_SETTINGS).stripeWebhookSecret ?? refuse(STRIPE_SETTINGS.stripeWebhookSecret.name, 'set');
  // The SDK also throws for a thin event that is rightly signed.
  const event = await webhooks
    .constructEventAsync(body, signature, secret)
    .catch((error) => (error instanceof errors.StripeSignatureVerificationError ? 'bad_signature' : 'thin_event'));
  if (typeof event === 'string') return event;
  if (event.account || Boolean(event.livemode) !== isLiveKey(settings)) return 'received';

  switch (event.type) {
    case 'checkout.session.completed':
    case 'checkout.session.async_payment_succeeded':
      await settlePaid(link, event.data.object.id);
      break;
    case 'refund.created':
    case 'refund.updated':
    case 'refund.failed':
    case 'charge.dispute.created':
    case 'charge.dispute.updated':
    case 'charge.dispute.closed':
      await noteChange(link, event.data.object);
  }
  return 'received';
}

/** Settles a page in its turn. Its hold is kept for as long as it cannot be settled. */
async function settlePaid(link: Link, sessionId: string): Promise<void> {
  const { runtime, checkouts, turns, backgroundMs } = link;
  const [checkout] = await checkouts.add(sessionId);
  if (checkout === undefined) return;
  const waitMs = await turns.add(Math.min(Math.max(backgroundMs - SETTLE_MS, MAX_REPLY_WAIT_MS), MAX_WAIT_MS));
  if (waitMs === 0) {
    return settle(link, checkout).catch(async (error: unknown) => {
      await keepHold(link, checkout.reservationId);
      throw error;
    });
  }
  const turnAt = runtime.now() + (waitMs ?? 0);
  await keepHold(link, checkout.reservationId);
  if (waitMs === null) throw new Fault('overloaded', "This payment has to wait for Stripe's rate limit.");
  const settling = sleep(Math.max(0, turnAt - runtime.now())).then(() => settleByName(link, checkout.id));
  return waitMs > MAX_REPLY_WAIT_MS ? runtime.defer('settling a payment', settling) : settling;
}

/** For news of a refund or a dispute. Its payment may have got no order, or its capture may not be recorded yet. */
async function noteChange(link: Link, object: PaymentObject): Promise<void> {
  const order = await orderOf(link, String(object.payment_intent));
  if (order?.paidAt === null) await settleByName(link, order.reservationId);
  for (const id of await doubt(link, [object])) await checkOrder(link, id);
}
