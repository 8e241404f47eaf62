// The stand-in that `dev` starts, with what only a bank, Stripe's dashboard or a bad network could do to it.
import Stripe from 'stripe';
import { ApiError, newId } from '../../cli/dev/stripe/objects.ts';
import { startStripeStandIn } from '../../cli/dev/stripe/stand-in.ts';

export async function startRiggedStripe({ file = undefined, now = Date.now } = {}) {
  const standIn = await startStripeStandIn({ file, now });
  rigGateway(standIn.gateway);
  rigEvents(standIn.events);
  rigDashboard(standIn);
  rigBank(standIn, now);
  return standIn;
}

function wrap(object, method: string, wrapper) {
  const original = object[method].bind(object);
  object[method] = (...values) => wrapper(original, ...values);
}

/**
 * `mishap` is asked before each call, which waits for the answer. `unavailable` is a 503 with nothing done, `error_before`
 * and `error_after` are a 500 without and with the work, and `error_later` leaves it in `putOff`. `lose_reply` does the
 * work and cuts the connection. `forbidden` is a key that lacks the permission.
 */
function rigGateway(gateway) {
  Object.assign(gateway, { mishap: () => undefined, putOff: [] });
  const statuses = { unavailable: 503, forbidden: 403, error_before: 500, error_after: 500, error_later: 500 };
  const given = new WeakSet();
  wrap(gateway, 'pass', async (pass, c, endpoint, work) => {
    let mishap;
    const reply = await pass(c, endpoint, async () => {
      mishap = await gateway.mishap({ endpoint });
      if (mishap === 'error_later') gateway.putOff.push(work);
      if (mishap === 'error_after') work();
      return statuses[mishap] ? new ApiError(statuses[mishap], 'failed', 'Stripe failed.', 'api_error').reply : work();
    });
    // A reply that is repeated for an idempotency key can be lost too.
    if (given.has(reply)) mishap = await gateway.mishap({ endpoint });
    given.add(reply);
    if (mishap === 'lose_reply') c.env.outgoing.destroy();
    return reply;
  });
}

/** Without `sendsAtOnce`, events wait in `held`, from where a test can send them late, twice, in any order or never. */
function rigEvents(events) {
  Object.assign(events, { sendsAtOnce: true, held: [] });
  wrap(events, 'deliver', async (deliver, event) => (events.sendsAtOnce ? deliver(event) : events.held.push(event)));
  events.sign = async (event, signing?) => {
    const body = JSON.stringify(event, null, 2);
    const options = { payload: body, secret: events.secret, ...signing };
    const signature = await Stripe.webhooks.generateTestHeaderStringAsync(options);
    return { body, headers: { 'Content-Type': 'application/json', 'Stripe-Signature': signature } };
  };
}

/** What a shop can choose in the dashboard, such as a payment method that cannot be captured later. */
function rigDashboard({ account }) {
  account.settings = { managedPayments: false, hasTaxBehavior: true };
  wrap(account, 'createSession', (createSession, params) => {
    const invalid = (message: string) => new ApiError(400, 'parameter_invalid', message);
    if (params.managed_payments?.enabled ?? account.settings.managedPayments) {
      throw invalid('Managed Payments needs a tax code on every product.');
    }
    if (params.automatic_tax?.enabled && !account.settings.hasTaxBehavior) {
      throw invalid('Automatic tax needs a tax_behavior, and the account has no default.');
    }
    return createSession(params);
  });
  wrap(account, 'pay', (pay, sessionId, { capturesAtOnce = false } = {}) => {
    if (capturesAtOnce) delete account.records.sessions[sessionId].params.payment_intent_data.capture_method;
    return pay(sessionId);
  });
}

function rigBank({ account, events }, now: () => number) {
  const { refunds, disputes } = account.records;
  Object.assign(account, {
    /** The PaymentIntents whose issuer declines a capture. */
    uncapturable: new Set(),
    /** How new refunds start. Stripe leaves them pending when the balance is low. */
    refundStatus: 'succeeded',
    /** Even a refund that has succeeded can fail later. */
    endRefund(id: string, status: 'succeeded' | 'failed') {
      const refund = Object.assign(refunds[id], { status });
      if (status === 'failed') refund.failure_reason = 'expired_or_canceled_card';
      events.emit(status === 'failed' ? 'refund.failed' : 'refund.updated', refund);
    },
    /** The shopper's bank takes the money back. */
    openDispute(payment_intent: string) {
      const { amount_received: amount, currency } = account.intent(payment_intent);
      const id = newId('du');
      const facts = { id, object: 'dispute', payment_intent, amount, currency, created: Math.floor(now() / 1000) };
      disputes[id] = { ...facts, reason: 'fraudulent', status: 'needs_response', is_charge_refundable: false };
      events.emit('charge.dispute.created', disputes[id]);
      return disputes[id];
    },
    closeDispute(id: string, status: 'won' | 'lost') {
      Object.assign(disputes[id], { status, is_charge_refundable: status === 'won' });
      events.emit('charge.dispute.closed', disputes[id]);
    },
    disputesOf: (intentId: string) => Object.values(disputes).filter((one) => one.payment_intent === intentId),
  });
  wrap(account, 'capture', (capture, id, amount) => {
    if (account.uncapturable.has(id) && account.intent(id).status === 'requires_capture') {
      throw new ApiError(402, 'card_declined', 'The card was declined.', 'card_error');
    }
    return capture(id, amount);
  });
  wrap(account, 'createRefund', (createRefund, params) => {
    if (account.disputesOf(params.payment_intent).some(({ is_charge_refundable }) => !is_charge_refundable)) {
      throw new ApiError(400, 'charge_disputed', 'The charge has been charged back.');
    }
    return createRefund(params);
  });
  wrap(events, 'emit', (emit, type, object) => {
    if (type === 'refund.created') object.status = account.refundStatus;
    emit(type, object);
  });
}
