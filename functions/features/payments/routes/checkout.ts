import * as z from 'zod';
import { CheckoutOptions, CheckoutPage } from '../../../../shared/payments/checkout-schema.ts';
import { isSignedReceipt, signReceipt } from '../../../../shared/sales/receipts.ts';
import { IdParams } from '../../../http/fields.ts';
import { prefixOf } from '../../../http/prefix.ts';
import { Problem } from '../../../http/problems.ts';
import { route } from '../../../http/route.ts';
import { ALREADY_PAID, IN_CHECKOUT, NO_RESERVATION, refuseWith } from '../../sales/sale-terms.ts';

export const tag = 'Payments';
const THANKS_PATH = '/v1/payments/stripe/thanks';
const NOT_SET_UP = {
  stripe_not_set_up: [409, 'Set STRIPE_SECRET_KEY and STRIPE_WEBHOOK_SECRET to take payments with Stripe.'],
} as const;

const NOT_KNOWN_YET = 'Your payment is being checked. This page will say what became of it.';
const OUTCOMES = {
  open: NOT_KNOWN_YET,
  authorized: NOT_KNOWN_YET,
  paid: 'Thank you. The order is yours.',
  voided: 'There is no order, and you have not been charged. Your bank may show the amount as pending for a few days.',
  refunded: 'The order has been refunded.',
  refund_due: 'There is no order, and the shop owes you a refund. Please get in touch with it.',
};

export const checkout = route(
  {
    method: 'post',
    path: '/v1/reservations/{id}/checkout',
    summary: 'Turn a hold or an offer into a Stripe Checkout page',
    description: 'Send the shopper to `url`. A repeat gives the same page. Only a key may send options.',
    access: 'shopper or server',
    params: IdParams,
    body: CheckoutOptions.default({}),
    replies: { 200: CheckoutPage },
    problems: {
      ...NO_RESERVATION,
      ...ALREADY_PAID,
      ...IN_CHECKOUT,
      ...NOT_SET_UP,
      not_held: [409, 'The hold has expired or was cancelled.'],
      own_checkout: [409, 'This sale is paid for at its `checkoutUrl`.'],
      rehearsal: [409, 'A rehearsal takes no real money.'],
      checkout_refused: [422, 'Stripe will not make this page, and `detail` says why.'],
      checkout_queued: [429, 'The page has to wait its turn. Ask again after `Retry-After`: the hold is kept.'],
    },
  },
  async ({ c, services, caller: { role, shopperId }, params: { id }, body, json, refuse }) => {
    if (role === 'shopper' && Object.keys(body).length > 0) {
      throw new Problem(403, 'forbidden', "A checkout's options come from the shop's server or its settings.");
    }
    const stripe = await services.payments.stripe();
    if (stripe === undefined) return refuse('stripe_not_set_up');
    const { settings } = services.runtime;
    const page = settings.featuresOff.includes('drops') ? THANKS_PATH : '/drops/{SALE_ID}';
    const site = settings.publicUrl?.replace(/\/$/, '') ?? new URL(c.req.url).origin + prefixOf(c);
    const backUrl = `${site}${page}?reservation={RESERVATION_ID}&receipt={RECEIPT}`;
    const result = await stripe.openPage({ id, shopperId }, body, backUrl, signReceipt(services.signer, id));
    services.runtime.metrics.add(`checkouts{outcome="${result.outcome}"}`);
    if (result.outcome === 'ready') return json(200, { url: result.url });
    if (result.outcome !== 'checkout_queued') return refuseWith(refuse, result);
    return refuse('checkout_queued', undefined, {}, { 'Retry-After': String(Math.floor(result.waitMs / 1000) || 1) });
  },
);

export const events = route(
  {
    method: 'post',
    path: '/v1/payments/stripe/events',
    summary: "Take an event from Stripe's webhook",
    description: 'It is checked by its `Stripe-Signature` header. After a 503, Stripe sends it again.',
    access: 'public',
    // Stripe sends from a few addresses, and a wrong signature reaches no store.
    limit: 'none',
    rawBody: ['application/json'],
    maxBodyBytes: 1024 * 1024,
    replies: { 200: z.object({ received: z.literal(true) }) },
    problems: {
      ...NOT_SET_UP,
      bad_signature: [400, 'The signature does not match STRIPE_WEBHOOK_SECRET, or is over five minutes old.'],
      thin_event: [400, 'The endpoint is sent thin events. In Stripe, make one with the payload style Snapshot.'],
    },
  },
  async ({ c, services, json, refuse }) => {
    const stripe = await services.payments.stripe();
    if (stripe === undefined) return refuse('stripe_not_set_up');
    const receipt = await stripe.receiveEvent(await c.req.text(), c.req.header('Stripe-Signature') ?? '');
    return receipt === 'received' ? json(200, { received: true }) : refuse(receipt);
  },
);

export const thanks = route(
  {
    method: 'get',
    path: THANKS_PATH,
    tag: undefined,
    summary: 'Where a shopper lands after paying, if the shop names no page and `drops` is off',
    access: 'public',
    query: z.object({ reservation: z.string().max(100).default(''), receipt: z.string().max(100).default('') }),
    replies: { 200: { 'text/plain': z.string() } },
  },
  async ({ services, query: { reservation: id, receipt }, send }) => {
    const hold = isSignedReceipt(services.signer, id, receipt) && (await services.sales.reservations.read({ id }));
    const text = hold
      ? OUTCOMES[hold.paymentState ?? 'voided']
      : 'Go back to the shop to see what became of your payment.';
    return send(200, text, {
      'Content-Type': 'text/plain; charset=utf-8',
      ...(text === NOT_KNOWN_YET && { Refresh: '3' }),
    });
  },
);
