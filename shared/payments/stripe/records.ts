// Stripe's refunds and disputes, in the terms of record_payment() and doubt_payments().
import type Stripe from 'stripe';
import { fromStripeAmount } from './amounts.ts';

export type PaymentObject = Stripe.Refund | Stripe.Dispute;

export function statusOf({ object, status }: PaymentObject): string {
  if (object === 'dispute' || status === 'succeeded') return status as string;
  return status === 'failed' || status === 'canceled' ? 'failed' : 'pending';
}

export function refundFacts(refund: Stripe.Refund): object {
  const { id, metadata, failure_reason, status } = refund;
  const ours = metadata?.breakwater_refund;
  return { id, ours, amount: amountOf(refund), status: statusOf(refund), why: failure_reason ?? status };
}

/** A payment can have several disputes, though rarely. One that has taken the money counts first. */
export function disputeFacts(disputes: Stripe.Dispute[]): object | null {
  const dispute = disputes.find(holdsMoney) ?? disputes[0];
  if (dispute === undefined) return null;
  const { id, status, reason } = dispute;
  return { id, status, reason, amount: amountOf(dispute), holdsMoney: holdsMoney(dispute) };
}

/** An inquiry, whose statuses start with `warning`, takes nothing. */
export function holdsMoney({ status, is_charge_refundable }: Stripe.Dispute): boolean {
  return !is_charge_refundable && status !== 'won' && !status.startsWith('warning');
}

/** What was captured and has not gone back, in Stripe's unit. */
export function keptOf({ amount_received }: Stripe.PaymentIntent, refunds: Stripe.Refund[]): number {
  const sent = refunds.filter((refund) => statusOf(refund) !== 'failed');
  return sent.reduce((left, { amount }) => left - amount, amount_received);
}

function amountOf({ amount, currency }: PaymentObject): number {
  return fromStripeAmount(amount, currency.toUpperCase());
}
