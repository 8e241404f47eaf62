import { receiveEvent } from './events.ts';
import { createLink, type Shop } from './link.ts';
import { openPage } from './pages.ts';
import { reconcile } from './reconcile.ts';
import { checkOrder } from './repayments.ts';
import { settleByName } from './settlement.ts';

export type StripePayments = ReturnType<typeof connectStripe>;

/** All that the rest of the app calls. It imports Stripe's SDK, so load this file only to use it. */
export function connectStripe(shop: Shop) {
  const link = createLink(shop);
  return {
    openPage: openPage.bind(null, link),
    receiveEvent: receiveEvent.bind(null, link),
    settleByName: settleByName.bind(null, link),
    checkOrder: checkOrder.bind(null, link),
    reconcile: reconcile.bind(null, link),
  };
}
