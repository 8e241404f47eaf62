import type Stripe from 'stripe';
import { call } from '../../postgres/calls.ts';
import { type Database, PURCHASE } from '../../postgres/database.ts';
import { Batcher } from '../../runtime/batcher.ts';
import type { Orders } from '../../sales/orders.ts';
import { UUID } from '../../sales/refs.ts';
import { SaleChanges } from '../../sales/sale-changes.ts';
import type { JobSignal } from '../../schedule/job-signal.ts';
import type { Stores } from '../../stores.ts';
import { callGapMs, createStripeClient } from './client.ts';

/** A page that is not settled yet. */
export interface Checkout {
  id: string;
  reservationId: string;
  /** Null until its page is made. */
  sessionId: string | null;
  isHeld: boolean;
  /** It is older than any authorisation lasts. */
  isPastAuthorization: boolean;
}

export interface Shop extends Stores {
  orders: Orders;
  signal: JobSignal;
  /** How long the platform lets work go on after a reply. */
  backgroundMs: number;
}

/** What every step of a payment works with. An instance has one. */
export interface Link extends Shop {
  stripe: Stripe;
  /** Batches of its own, so that a crowd that waits for pages holds up no confirm. */
  pageChanges: SaleChanges;
  /** By its own id, its reservation's or its session's. A burst of events would otherwise fill the purchases' queue. */
  checkouts: Batcher<string, Checkout[]>;
  /** The fleet settles in turns, to keep to Stripe's rate limit. From how long a caller can wait, to how long it must. */
  turns: Batcher<number, number | null>;
}

const FIND = `
  select document from breakwater.checkout_states
  where id = any ($1::uuid[]) or reservation_id = any ($1::uuid[]) or session_id = any ($2::text[])`;

export function createLink(shop: Shop): Link {
  const { database, runtime } = shop;
  const { settings } = runtime;
  const timeoutMs = settings.timeoutMs + (PURCHASE.timeoutMs ?? 0);
  const limits = { maxBatchSize: 200, maxRunning: 1, maxPending: 10_000, timeoutMs };
  return {
    ...shop,
    stripe: createStripeClient(settings),
    pageChanges: new SaleChanges(shop),
    checkouts: new Batcher(runtime, { ...limits, what: 'A checkout', run: (names) => findAll(database, names) }),
    turns: new Batcher(runtime, {
      ...limits,
      what: 'A turn to settle',
      run: (patiences) => call(database, 'take_settlement_turns', [patiences, callGapMs(settings)], PURCHASE),
    }),
  };
}

async function findAll(database: Database, names: string[]): Promise<Checkout[][]> {
  const values = [names.filter((name) => UUID.test(name)), names];
  const rows = await database.query<{ document: Checkout }>(FIND, values, PURCHASE);
  const found = rows.map(({ document }) => document);
  return names.map((name) => found.filter((one) => [one.id, one.reservationId, one.sessionId].includes(name)));
}
