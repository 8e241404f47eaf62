import type * as z from 'zod';
import type { CheckoutOptions, CheckoutPage } from '../payments/checkout-schema.ts';
import type { PaymentQuery, PaymentRecords } from '../payments/payment-search.ts';
import type { Order, OrderEvent, PaidOrder, Refund, RefundInput } from '../sales/order-schema.ts';
import type { Page } from '../sales/pages.ts';
import { at, type CallOptions, type KeyedOptions, keyed, type PageQuery } from './requests.ts';
import type { Answer } from './results.ts';
import type { Send } from './transport.ts';

/** Enough to wait for a page behind some 18,000 others, or through a short outage of Stripe. */
const WAIT_FOR_PAGE = { attempts: 20, maxPauseMs: 15 * 60_000 };

type NoPage = 'not_held' | 'already_paid' | 'rehearsal' | 'checkout_refused' | 'checkout_queued' | 'stripe_not_set_up';

export interface HoldPaymentCalls {
  /** Gives Stripe's payment page, and waits its turn for it in a crowd. Only a key may pass `page`. */
  checkout(id: string, page?: CheckoutOptions, options?: CallOptions): Answer<CheckoutPage, NoPage>;
  /** Needs the server key. After either refusal, void the payment. */
  confirm(
    id: string,
    paymentRef: string,
    options?: CallOptions & { shipping?: number; tax?: number },
  ): Answer<Order, 'hold_lost' | 'already_paid'>;
}

export interface PaymentCalls {
  orders: {
    get(id: string, options?: CallOptions): Answer<Order>;
    list(query?: PageQuery, options?: CallOptions): Answer<Page<Order>>;
    /** Records that `amount` was captured. Needs the server key. */
    paid(
      id: string,
      amount?: number,
      options?: CallOptions,
    ): Answer<PaidOrder, 'order_voided' | 'captured_by_stripe' | 'wrong_amount'>;
    refund(
      id: string,
      refund: z.input<typeof RefundInput>,
      options?: KeyedOptions,
    ): Answer<Refund, 'idempotency_key_reused' | 'refund_too_large'>;
    events(query?: PageQuery, options?: CallOptions): Answer<{ items: OrderEvent[]; nextCursor: string }>;
  };
  payments: {
    /** Needs the admin key, or one for support. */
    find(query: PaymentQuery & Omit<PageQuery, 'shopperId'>, options?: CallOptions): Answer<PaymentRecords>;
  };
}

export function holdPaymentCalls(send: Send): HoldPaymentCalls {
  return {
    checkout: (id, body, options) =>
      send('POST', at`/v1/reservations/${id}/checkout`, { ...WAIT_FOR_PAGE, ...options, body }),
    confirm: (id, paymentRef, { shipping, tax, ...options } = {}) =>
      send('POST', at`/v1/reservations/${id}/confirm`, { ...options, body: { paymentRef, shipping, tax } }),
  };
}

export function paymentCalls(send: Send): PaymentCalls {
  return {
    orders: {
      get: (id, options) => send('GET', at`/v1/orders/${id}`, options),
      list: (query, options) => send('GET', '/v1/orders', { ...options, query }),
      paid: (id, amount, options) => send('POST', at`/v1/orders/${id}/paid`, { ...options, body: { amount } }),
      refund: (id, refund, options) => send('POST', at`/v1/orders/${id}/refunds`, keyed(refund, options)),
      events: (query, options) => send('GET', '/v1/order-events', { ...options, query }),
    },
    payments: { find: (query, options) => send('GET', '/v1/admin/payments', { ...options, query: { ...query } }) },
  };
}
