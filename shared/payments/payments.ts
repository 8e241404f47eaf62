import type { Orders, Provider } from '../sales/orders.ts';
import { JobSignal } from '../schedule/job-signal.ts';
import type { Stores } from '../stores.ts';
import { STRIPE_SETTINGS } from './settings.ts';
import type { Shop } from './stripe/link.ts';
import type { StripePayments } from './stripe/stripe-payments.ts';

/** Stripe, for a shop that has set it up. For any other, nothing here loads code or calls a store. */
export class Payments implements Provider {
  /** A shop may have one of the two settings for its own use. */
  readonly #usesStripe: boolean;
  readonly #shop: Shop;
  #stripe: StripePayments | undefined;

  constructor(stores: Stores, orders: Orders, backgroundMs = Number.POSITIVE_INFINITY) {
    const { stripeSecretKey, stripeWebhookSecret } = stores.runtime.settings.of(STRIPE_SETTINGS);
    this.#usesStripe = stripeSecretKey !== undefined && stripeWebhookSecret !== undefined;
    this.#shop = { ...stores, orders, backgroundMs, signal: new JobSignal(stores, 'reconcilePayments') };
    orders.provider = this;
  }

  /** Undefined unless Stripe is set up. */
  async stripe(): Promise<StripePayments | undefined> {
    if (!this.#usesStripe) return undefined;
    const { connectStripe } = await import('./stripe/stripe-payments.ts');
    this.#stripe ??= connectStripe(this.#shop);
    return this.#stripe;
  }

  async check(orderId: string): Promise<void> {
    this.#shop.signal.dueIn(0);
    const stripe = await this.stripe();
    await stripe?.checkOrder(orderId).catch((error) => this.#shop.runtime.logFault(error, { orderId }));
  }

  /** Closes a cancelled hold's page, in the background. */
  stopCollecting(reservationId: string): void {
    if (!this.#usesStripe) return;
    const closing = this.stripe().then((stripe) => stripe?.settleByName(reservationId));
    this.#shop.runtime.defer('closing a checkout', closing);
  }
}
