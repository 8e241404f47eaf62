// This runs in browsers too. It takes types from the rest of the project, and no code but `withLock` and the
// queue's sums.
import { callsThrough } from './calls.ts';
import { dropCalls } from './drop-calls.ts';
import { type LockCalls, lockCalls } from './locks.ts';
import { operatingCalls } from './operating.ts';
import { paymentCalls } from './payments.ts';
import { queueCalls } from './queue.ts';
import { sellingCalls } from './selling.ts';
import { storefrontCalls } from './storefront.ts';
import { type ClientOptions, DEFAULT_TIMEOUT_MS, type Send, sender } from './transport.ts';

export type { CategoryNode as Category } from '../catalog/category-tree.ts';
export type { Product } from '../catalog/product-schema.ts';
export type { HeldLock, LockOptions, LockResult } from '../locks/with-lock.ts';
export type { AuditEntry, Key, NewKey } from '../operations/operations-schema.ts';
export type { KeyHolder, Role } from '../operations/roles.ts';
export type { CheckoutOptions } from '../payments/checkout-schema.ts';
export type { Entry, EntryRecord, Place } from '../queue/entry-schema.ts';
export type { Draw, QueueReport } from '../queue/report-schema.ts';
export type { Page } from '../runtime/pages.ts';
export type { Order, OrderEvent, Refund } from '../sales/order-schema.ts';
export type { PaymentAttempt, PaymentRecords } from '../sales/order-search.ts';
export type { RefundDue } from '../sales/refunds-due.ts';
export type { Reservation } from '../sales/reservation-schema.ts';
export type { Sale, SaleStatus } from '../sales/sale-schema.ts';
export type { DropState } from './drop/state.ts';
export { type Drop, type DropOptions, watchDrop } from './drop/watch-drop.ts';
export type { JoinOptions, QueueProgress, WaitOptions } from './join-queue.ts';
export type { CallOptions, KeyedOptions } from './requests.ts';
export { BreakwaterError, type Refusal, type Result } from './results.ts';
export type { Cart } from './storefront.ts';
export type * from './webhook-types.ts';
export type { ClientOptions };

type Methods = ReturnType<typeof sellingCalls> &
  ReturnType<typeof queueCalls> &
  ReturnType<typeof dropCalls> &
  ReturnType<typeof paymentCalls> &
  ReturnType<typeof storefrontCalls>;

export interface Client extends Methods, LockCalls {
  admin: Methods['admin'] & ReturnType<typeof operatingCalls>;
  /** With the server key: a client that acts for this shopper. */
  forShopper(shopperId: string): Client;
  /** For a route that has no method here. */
  send: Send;
}

export function createClient(options: ClientOptions): Client {
  function build(shopperId?: string): Client {
    const send = sender(options, shopperId);
    const call = callsThrough(send);
    const locks = lockCalls(send, options.timeoutMs ?? DEFAULT_TIMEOUT_MS);
    const selling = sellingCalls(call);
    const admin = { ...selling.admin, ...operatingCalls(call) };
    return {
      ...selling,
      ...queueCalls(call),
      ...dropCalls(call),
      ...paymentCalls(call),
      ...storefrontCalls(call),
      ...locks,
      admin,
      send,
      forShopper,
    };
  }

  function forShopper(shopperId: string): Client {
    // With no id, the client would have the server's own rights over every shopper's reservations.
    if (!shopperId) throw new TypeError("forShopper needs the shopper's id.");
    return build(shopperId);
  }

  return build();
}
