import { call, list } from '../postgres/calls.ts';
import { PURCHASE } from '../postgres/database.ts';
import type { Page, PageRequest } from '../runtime/pages.ts';
import type { Stores } from '../stores.ts';
import type { Customer, Order, OrderEvent, Payment, Refund, RefundInput } from './order-schema.ts';
import { PolledReads } from './polled-reads.ts';
import { type Ref, UUID } from './refs.ts';
import type { SaleChanges } from './sale-changes.ts';

/** A payment that Breakwater took itself also says what it was for, which has to be what the hold costs. */
export interface Charge extends Payment {
  provider: Order['provider'];
  subtotal: number;
  currency: string;
  customer: Customer;
}

export type Confirmation =
  | { outcome: 'confirmed' | 'replayed'; order: Order }
  | { outcome: 'already_paid'; orderId: string }
  // With the id of this payment's own order, if that has been refunded in full.
  | { outcome: 'hold_lost'; orderId?: string; detail?: string }
  | { outcome: 'not_found' };

export type ChargeConfirmation = Confirmation | { outcome: 'wrong_amount' };

export type CaptureOutcome =
  | { outcome: 'paid' | 'replayed'; order: Order; refundsToRepay: Refund[] }
  | { outcome: 'wrong_amount'; amountToCapture: number }
  | { outcome: 'order_voided' | 'captured_by_stripe' | 'not_found' };

export type RefundPreview =
  | { outcome: 'previewed'; refund: Refund }
  | { outcome: 'refund_too_large'; itemId?: string; refundable: number; detail?: string }
  | { outcome: 'not_found' };

export type RefundOutcome =
  | Exclude<RefundPreview, { outcome: 'previewed' }>
  | { outcome: 'refunded' | 'replayed'; refund: Refund }
  | { outcome: 'idempotency_key_reused' | 'out_of_date' };

/** The feed has no last page, so there is always a cursor to poll with. */
export interface EventPage {
  items: OrderEvent[];
  nextCursor: string;
}

const READ = 'select breakwater.order_json(id) as item from breakwater.orders where id = any ($1::uuid[])';
const REFUND = 'select breakwater.refund_json(refund, $2) as item from breakwater.refunds refund where id = $1';
const FAILED = `select order_id as "orderId" from breakwater.refunds where id = $1 and state = 'failed'`;

/** Whatever takes money on the shop's behalf. */
export interface Provider {
  /** Brings an order into line with its payment, and sends its pending refunds. If it cannot now, it does so later. */
  check(orderId: string): Promise<void>;
  /** Takes no more money for a hold that was cancelled. It returns at once. */
  stopCollecting(reservationId: string): void;
}

export class Orders {
  provider: Provider | undefined;
  readonly #stores: Stores;
  readonly #changes: SaleChanges;
  readonly #reads: PolledReads<Order>;

  constructor(stores: Stores, changes: SaleChanges) {
    this.#stores = stores;
    this.#changes = changes;
    this.#reads = new PolledReads(stores, 'An order', READ);
  }

  confirm(reservation: Ref, charge: Charge): Promise<ChargeConfirmation>;
  confirm(reservation: Ref, payment: Payment): Promise<Confirmation>;
  async confirm(reservation: Ref, payment: Payment): Promise<ChargeConfirmation> {
    const result = await this.#changes.apply<ChargeConfirmation>({ kind: 'confirm', ...reservation, ...payment });
    this.#stores.runtime.metrics.add(`payments{outcome="${result.outcome}"}`);
    return result;
  }

  /** Records a capture. Without an amount, it was of all that is due. */
  async markPaid({ id, shopperId }: Ref, amount?: number, provider?: Order['provider']): Promise<CaptureOutcome> {
    if (!UUID.test(id)) return { outcome: 'not_found' };
    return call(this.#stores.database, 'mark_order_paid', [id, shopperId, amount, provider], PURCHASE);
  }

  async refund(order: Ref, key: string, refund: RefundInput & { revision?: string }): Promise<RefundOutcome> {
    const result = await this.#changes.apply<RefundOutcome>({ kind: 'refund', ...order, key, ...refund });
    this.#stores.runtime.metrics.add(`refunds{outcome="${result.outcome}"}`);
    if (!('refund' in result) || result.refund.state !== 'pending' || this.provider === undefined) return result;
    const { id, orderId, currency } = result.refund;
    await this.provider.check(orderId);
    const { item } = await this.#stores.database.one<{ item: Refund }>(REFUND, [id, currency], PURCHASE);
    return { ...result, refund: item };
  }

  /** Takes it off the refunds that are due. False if nothing was ever due under this id. */
  async markRepaid(id: string): Promise<boolean> {
    if (!UUID.test(id)) return false;
    const { database } = this.#stores;
    // It may have been paid back at the provider. Learnt of afterwards, that would count as another refund.
    for (const { orderId } of await database.query<{ orderId: string }>(FAILED, [id]))
      await this.provider?.check(orderId);
    return call(database, 'mark_repaid', [id]);
  }

  previewRefund(order: Ref, refund: RefundInput): Promise<RefundPreview> {
    const trial = { ...refund, key: crypto.randomUUID(), isPreview: true };
    return this.#changes.apply({ kind: 'refund', ...order, ...trial });
  }

  read(ref: Ref): Promise<Order | undefined> {
    return this.#reads.read(ref);
  }

  /** Oldest first, so that paging through a live sale misses none. Undefined if the caller can see no such sale. */
  ofSale(
    saleId: string,
    shopperId: string | undefined,
    { cursor, limit }: PageRequest,
  ): Promise<Page<Order> | undefined> {
    return list(this.#stores.database, 'orders_of_sale', [saleId, shopperId, cursor ?? 0], limit);
  }

  /** In all real sales, newest first. */
  ofShopper(shopperId: string, { cursor, limit }: PageRequest): Promise<Page<Order>> {
    return list(this.#stores.database, 'orders_of_shopper', [shopperId, cursor], limit) as Promise<Page<Order>>;
  }

  /** The new orders and refunds of all real sales, after the cursor. */
  async events({ cursor = '0', limit }: PageRequest): Promise<EventPage> {
    const items = await call<OrderEvent[]>(this.#stores.database, 'read_order_events', [cursor, limit]);
    return { items, nextCursor: items.at(-1)?.id ?? cursor };
  }
}
