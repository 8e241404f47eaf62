import type { Calls } from './calls.ts';
import type { CallOptions } from './requests.ts';

/** Enough to wait for a page behind some 18,000 others, or through a short outage of Stripe. */
export const WAIT_FOR_PAGE = { attempts: 20, maxPauseMs: 15 * 60_000 };

export function paymentCalls(call: Calls) {
  return {
    orders: {
      get: call.plain('GET /v1/orders/{id}'),
      list: call.query('GET /v1/orders'),
      /** Records that `amount` was captured. Needs the server key. */
      paid: (id: string, amount?: number, options?: CallOptions) =>
        call.send('POST /v1/orders/{id}/paid', [id], { ...options, body: { amount } }),
      refund: call.keyed('POST /v1/orders/{id}/refunds'),
      previewRefund: call.body('POST /v1/orders/{id}/refunds/preview'),
      events: call.query('GET /v1/order-events'),
    },
    refundsDue: {
      list: call.query('GET /v1/refunds-due'),
      repaid: call.plain('POST /v1/refunds-due/{id}/repaid'),
    },
    payments: {
      /** Needs the admin key, or one for support. */
      find: call.query('GET /v1/admin/payments'),
    },
  };
}
