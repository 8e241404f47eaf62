import { randomBytes } from 'node:crypto';
import type Stripe from 'stripe';

// The parts of Stripe's objects that the stand-in keeps, typed by the SDK.

export type Session = Pick<
  Stripe.Checkout.Session,
  | 'id'
  | 'object'
  | 'status'
  | 'payment_status'
  | 'url'
  | 'success_url'
  | 'cancel_url'
  | 'expires_at'
  | 'client_reference_id'
  | 'customer_email'
  | 'collected_information'
  | 'metadata'
> & {
  currency: string;
  amount_subtotal: number;
  amount_total: number;
  total_details: { amount_discount: number; amount_shipping: number; amount_tax: number };
  customer_details: Pick<Stripe.Checkout.Session.CustomerDetails, 'email' | 'name' | 'phone'> | null;
  payment_intent: string | null;
};

export type PaymentIntent = Pick<
  Stripe.PaymentIntent,
  'id' | 'object' | 'status' | 'amount' | 'amount_capturable' | 'amount_received' | 'currency' | 'metadata'
>;

/** What Stripe lists by payment and by time. */
export interface Listed {
  id: string;
  payment_intent: string;
  created: number;
}

export type Refund = Listed & Pick<Stripe.Refund, 'object' | 'status' | 'amount' | 'currency' | 'metadata'>;

export interface ApiReply {
  status: number;
  body: string;
}

export class ApiError extends Error {
  /** In the shape that the SDK turns into its own error classes. */
  readonly reply: ApiReply;

  constructor(status: number, code: string, message: string, type = 'invalid_request_error') {
    super(message);
    this.reply = { status, body: JSON.stringify({ error: { type, code, message } }) };
  }
}

export function newId(prefix: string): string {
  return `${prefix}_${randomBytes(12).toString('hex')}`;
}
