import type { Events } from './events.ts';
import { ApiError, type Listed, newId, type PaymentIntent, type Refund, type Session } from './objects.ts';
import type { RefundParams, SessionParams } from './params.ts';

const MIN_SESSION_SECONDS = 30 * 60;
const MAX_SESSION_SECONDS = 24 * 3600;
const TAX_RATE = 0.1;
/** What any rate that is named by its id costs. */
const SHIPPING_RATE = 500;

/** All that an account holds, as JSON. */
export interface Records {
  sessions: Record<string, { session: Session; params: SessionParams }>;
  intents: Record<string, PaymentIntent>;
  refunds: Record<string, Refund>;
  disputes: Record<string, Listed>;
}

export interface AccountOptions {
  records?: Records;
  now: () => number;
  pageUrl: (sessionId: string) => string;
  events: Events;
}

/** One Stripe account: its Checkout Sessions, PaymentIntents, Refunds and Disputes, and the changes of state that they allow. */
export class Account {
  readonly records: Records;
  readonly #options: AccountOptions;

  constructor(options: AccountOptions) {
    this.records = { sessions: {}, intents: {}, refunds: {}, disputes: {}, ...options.records };
    this.#options = options;
  }

  createSession(params: SessionParams): Session {
    const nowSeconds = this.#nowSeconds;
    const { expires_at = nowSeconds + MAX_SESSION_SECONDS, line_items, shipping_options } = params;
    if (expires_at < nowSeconds + MIN_SESSION_SECONDS || expires_at > nowSeconds + MAX_SESSION_SECONDS) {
      throw new ApiError(400, 'parameter_invalid', 'expires_at must be 30 minutes to 24 hours from now.');
    }
    const subtotal = line_items.reduce((sum, line) => sum + line.quantity * line.price_data.unit_amount, 0);
    const rate = shipping_options?.[0];
    const shipping = rate ? (rate.shipping_rate_data?.fixed_amount.amount ?? SHIPPING_RATE) : 0;
    const tax = params.automatic_tax?.enabled ? Math.round(subtotal * TAX_RATE) : 0;
    const total = subtotal + shipping + tax;
    const currency = line_items[0]?.price_data.currency as string;
    if (currency === 'usd' && total > 0 && total < 50) {
      throw new ApiError(400, 'amount_too_small', 'The total must be at least $0.50.');
    }
    const id = newId('cs_test');
    const session: Session = {
      id,
      object: 'checkout.session',
      status: 'open',
      payment_status: 'unpaid',
      url: this.#options.pageUrl(id),
      success_url: params.success_url,
      cancel_url: params.cancel_url ?? null,
      expires_at,
      client_reference_id: params.client_reference_id ?? null,
      customer_email: params.customer_email ?? null,
      customer_details: null,
      collected_information: null,
      metadata: params.metadata,
      currency,
      amount_subtotal: subtotal,
      amount_total: total,
      total_details: { amount_discount: 0, amount_shipping: shipping, amount_tax: tax },
      payment_intent: null,
    };
    this.records.sessions[id] = { session, params };
    return session;
  }

  session(id: string): Session {
    const { session } = find(this.records.sessions, id, 'checkout.session');
    if (session.status === 'open' && session.expires_at * 1000 <= this.#options.now()) this.#expire(session);
    return session;
  }

  expireSession(id: string): Session {
    return this.#expire(this.#openSession(id));
  }

  /** What the shopper does on the page. Until then the session has no PaymentIntent, and a free one never has. */
  pay(sessionId: string): PaymentIntent | undefined {
    const session = this.#openSession(sessionId);
    const { params } = find(this.records.sessions, sessionId, 'checkout.session');
    Object.assign(session, { status: 'complete', url: null }, detailsOfShopper(params));
    const intent = session.amount_total > 0 ? this.#authorize(session, params) : undefined;
    if (intent === undefined) session.payment_status = 'no_payment_required';
    else if (params.payment_intent_data?.capture_method !== 'manual') this.capture(intent.id);
    this.#options.events.emit('checkout.session.completed', session);
    return intent;
  }

  intent(id: string): PaymentIntent {
    return find(this.records.intents, id, 'payment_intent');
  }

  capture(id: string, amount?: number): PaymentIntent {
    const intent = this.#authorization(id);
    if (amount !== undefined && amount > intent.amount_capturable) {
      throw new ApiError(400, 'amount_too_large', 'That is more than was authorised.');
    }
    Object.assign(intent, { status: 'succeeded', amount_received: amount ?? intent.amount, amount_capturable: 0 });
    this.#options.events.emit('payment_intent.succeeded', intent);
    return intent;
  }

  cancel(id: string): PaymentIntent {
    const intent = Object.assign(this.#authorization(id), { status: 'canceled', amount_capturable: 0 });
    this.#options.events.emit('payment_intent.canceled', intent);
    return intent;
  }

  createRefund({ payment_intent, amount, metadata }: RefundParams): Refund {
    const { status, currency } = this.intent(payment_intent);
    const left = this.keptOf(payment_intent);
    if (status !== 'succeeded') throw new ApiError(400, 'charge_not_refundable', 'Nothing has been captured.');
    if (left === 0) throw new ApiError(400, 'charge_already_refunded', 'The charge has been refunded already.');
    if ((amount ?? left) > left) throw new ApiError(400, 'amount_too_large', 'That is more than is left to refund.');
    const facts = { payment_intent, amount: amount ?? left, currency, metadata, created: this.#nowSeconds };
    const refund: Refund = { id: newId('re'), object: 'refund', status: 'succeeded', ...facts };
    this.records.refunds[refund.id] = refund;
    this.#options.events.emit('refund.created', refund);
    return refund;
  }

  refundsOf(intentId: string): Refund[] {
    return Object.values(this.records.refunds).filter(({ payment_intent }) => payment_intent === intentId);
  }

  /** The money captured for a PaymentIntent, less its refunds. */
  keptOf(intentId: string): number {
    const refunds = this.refundsOf(intentId).filter(({ status }) => status !== 'failed');
    return refunds.reduce((left, { amount }) => left - amount, this.intent(intentId).amount_received);
  }

  get #nowSeconds(): number {
    return Math.floor(this.#options.now() / 1000);
  }

  #authorize(session: Session, params: SessionParams): PaymentIntent {
    const intent: PaymentIntent = {
      id: newId('pi'),
      object: 'payment_intent',
      status: 'requires_capture',
      amount: session.amount_total,
      amount_capturable: session.amount_total,
      amount_received: 0,
      currency: session.currency,
      metadata: params.payment_intent_data?.metadata ?? {},
    };
    this.records.intents[intent.id] = intent;
    session.payment_intent = intent.id;
    this.#options.events.emit('payment_intent.amount_capturable_updated', intent);
    return intent;
  }

  #expire(session: Session): Session {
    this.#options.events.emit('checkout.session.expired', Object.assign(session, { status: 'expired', url: null }));
    return session;
  }

  #openSession(id: string): Session {
    const session = this.session(id);
    if (session.status === 'open') return session;
    throw new ApiError(400, 'checkout_session_unexpected_state', `This session is ${session.status}, not open.`);
  }

  #authorization(id: string): PaymentIntent {
    const intent = this.intent(id);
    if (intent.status === 'requires_capture') return intent;
    throw new ApiError(400, 'payment_intent_unexpected_state', `This PaymentIntent has the status ${intent.status}.`);
  }
}

function find<Value>(records: Record<string, Value>, id: string, kind: string): Value {
  if (Object.hasOwn(records, id)) return records[id] as Value;
  throw new ApiError(404, 'resource_missing', `No such ${kind}: '${id}'`);
}

function detailsOfShopper(params: SessionParams): Pick<Session, 'customer_details' | 'collected_information'> {
  const name = 'Test Shopper';
  const country = params.shipping_address_collection?.allowed_countries[0];
  const address = { line1: '1 Test Street', line2: null, city: 'Testville', state: null, postal_code: '12345' };
  return {
    customer_details: { email: params.customer_email ?? 'shopper@example.com', name, phone: null },
    collected_information: {
      business_name: null,
      individual_name: null,
      shipping_details: country ? { name, address: { ...address, country } } : null,
    },
  };
}
