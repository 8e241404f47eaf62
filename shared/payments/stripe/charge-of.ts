import type Stripe from 'stripe';
import type { Customer } from '../../sales/order-schema.ts';
import type { Charge } from '../../sales/orders.ts';
import { fromStripeAmount } from './amounts.ts';

/** What a completed session charged and collected, in our own terms. */
export function chargeOf(session: Stripe.Checkout.Session, paymentRef: string): Charge {
  const currency = String(session.currency).toUpperCase();
  const minorUnits = (amount: number | null | undefined): number => fromStripeAmount(amount ?? 0, currency);
  const subtotal = minorUnits(session.amount_subtotal) - minorUnits(session.total_details?.amount_discount);
  const shipping = minorUnits(session.total_details?.amount_shipping);
  // Not Stripe's `amount_tax`, which also counts tax that is included in the prices.
  const tax = minorUnits(session.amount_total) - subtotal - shipping;
  return { provider: 'stripe', paymentRef, currency, subtotal, shipping, tax, customer: customerOf(session) };
}

function customerOf({ customer_details: details, collected_information }: Stripe.Checkout.Session): Customer {
  const recipient = collected_information?.shipping_details;
  const contact = { email: details?.email ?? null, name: details?.name ?? null, phone: details?.phone ?? null };
  if (!recipient) return { ...contact, shippingAddress: null };
  const { line1, line2, city, state, postal_code: postalCode, country } = recipient.address;
  return { ...contact, shippingAddress: { name: recipient.name, line1, line2, city, state, postalCode, country } };
}
