import type { Ref } from '../../sales/refs.ts';
import type { CheckoutOptions } from '../checkout-schema.ts';
import { type Receipt, receiveEvent } from './events.ts';
import { createLink, type Shop } from './link.ts';
import { openPage, type PageOutcome } from './pages.ts';
import { type Reconciled, reconcile } from './reconcile.ts';
import { checkOrder } from './repayments.ts';
import { settleByName } from './settlement.ts';

/** All that the rest of the app calls. */
export interface StripePayments {
  openPage(hold: Ref, given: CheckoutOptions, fallbackUrl: string, receipt: string): Promise<PageOutcome>;
  receiveEvent(body: string, signature: string): Promise<Receipt>;
  settleByName(name: string): Promise<void>;
  checkOrder(orderId: string): Promise<void>;
  reconcile(): Promise<Reconciled>;
}

/** It imports Stripe's SDK, so load this file only to use it. */
export function connectStripe(shop: Shop): StripePayments {
  const link = createLink(shop);
  return {
    openPage: openPage.bind(null, link),
    receiveEvent: receiveEvent.bind(null, link),
    settleByName: settleByName.bind(null, link),
    checkOrder: checkOrder.bind(null, link),
    reconcile: reconcile.bind(null, link),
  };
}
