import { LRUCache } from 'lru-cache';
import { call } from '../postgres/calls.ts';
import { PURCHASE } from '../postgres/database.ts';
import { Batcher } from '../runtime/batcher.ts';
import type { Applicant, Ineligible } from '../sales/applicant.ts';
import type { ChallengeKind } from '../sales/queue-terms.ts';
import type { Line, Metadata, Reservation } from '../sales/reservation-schema.ts';
import type { Sales } from '../sales/sales.ts';
import type { JobSignal } from '../schedule/job-signal.ts';
import type { Stores } from '../stores.ts';
import type { Entry } from './entry-schema.ts';
import type { Offers } from './offers.ts';
import { type ShopperReads, shopperReads } from './shopper-reads.ts';
import type { StoredEntry, Tickets } from './tickets.ts';

/** One statement at a time, since entries would only wait for each other at the queue's lock. */
const LIMITS = { what: 'The queue', maxBatchSize: 500, maxRunning: 1, maxPending: 20_000 };

export interface EntryRequest {
  shopperId: string;
  lines: Line[];
  metadata?: Metadata;
  /** The challenge that the request has solved. A key stands for any. */
  passed: ChallengeKind | 'key';
  applicant: Applicant;
}

type Unfillable =
  | { outcome: 'too_many_holds' }
  | { outcome: 'unknown_item'; itemId: string }
  | { outcome: 'limit_reached'; limitPerShopper: number; reservations: Reservation[] };

export type ChangeRefusal = Unfillable | { outcome: 'not_found' | 'already_drawn' };

export type EntryRefusal =
  | Ineligible
  | Unfillable
  | { outcome: 'not_found' | 'ended' | 'entries_closed' | 'too_many_entries' }
  | { outcome: 'already_entered'; lines: Line[] }
  | { outcome: 'entries_not_open'; opensAt: string }
  | { outcome: 'challenge_required'; challenge: ChallengeKind };

type Accepted = { outcome: 'entered' | 'existing' };
type Decision = EntryRefusal | (Accepted & StoredEntry);

type Added = [id: string, number: number, basket: number, arrivals: number[] | null];

interface BatchResult {
  decisions: (Decision | (Accepted & { place: number }))[];
  /** Both are null if no decision has a place. */
  added: Added[];
  baskets: Record<number, StoredEntry>;
  startsInMs: number;
}

export type Departure = { outcome: 'done' } | { outcome: 'in_checkout' } | { outcome: 'already_paid'; orderId: string };

export interface EntriesOptions {
  tickets: Tickets;
  sales: Sales;
  offers: Offers;
  signal: JobSignal;
}

/** A shopper's own entry. PostgreSQL has it before the shopper is told of it. */
export class Entries {
  readonly #stores: Stores;
  readonly #options: EntriesOptions;
  readonly #batchers: LRUCache<string, Batcher<EntryRequest, Decision>>;
  readonly #reads: ShopperReads<StoredEntry | null>;
  readonly #known = new LRUCache<string, true>({ max: 256 });

  constructor(stores: Stores, options: EntriesOptions) {
    this.#stores = stores;
    this.#options = options;
    const limits = { ...LIMITS, timeoutMs: Math.max(10_000, stores.runtime.settings.timeoutMs) };
    this.#batchers = new LRUCache({
      max: 256,
      memoMethod: (saleId) => new Batcher(stores.runtime, { ...limits, run: (batch) => this.#commit(saleId, batch) }),
    });
    this.#reads = shopperReads(stores, LIMITS.what, 'current_entry');
  }

  async enter(saleId: string, request: EntryRequest): Promise<EntryRefusal | (Accepted & { entry: Entry })> {
    // Made-up sales must not each get a statement on the connections that purchases need.
    if (!this.#known.has(saleId) && !(await this.#options.sales.public.record(saleId))) return { outcome: 'not_found' };
    const decision = await this.#batchers.memo(saleId).add({ ...request, lines: inOrder(request.lines) });
    this.#stores.runtime.metrics.add(`entries{outcome="${decision.outcome}"}`);
    if (!('entry' in decision)) return decision;
    return { outcome: decision.outcome, entry: this.#options.tickets.attach(decision) };
  }

  async current(saleId: string, shopperId: string): Promise<Entry | undefined> {
    const stored = await this.#reads.add([saleId, shopperId]);
    if (stored?.entry.state === 'waiting') this.#options.offers.makeInBackground(saleId);
    return stored === null ? undefined : this.#options.tickets.attach(stored);
  }

  /** The same entry with other lines, and so another ticket. Safe to repeat. */
  async change(saleId: string, shopperId: string, lines: Line[]): Promise<ChangeRefusal | Entry> {
    const values = [saleId, JSON.stringify({ shopperId, lines: inOrder(lines) })];
    const result = await call<ChangeRefusal | StoredEntry>(this.#stores.database, 'change_entry', values);
    return 'entry' in result ? this.#options.tickets.attach(result) : result;
  }

  /** Gives up the place or the offer. Safe to repeat. */
  async leave(saleId: string, shopperId: string): Promise<Departure> {
    const stored = await call<StoredEntry | null>(this.#stores.database, 'leave_queue', [saleId, shopperId]);
    const reservation = stored?.entry.reservation;
    if (!reservation || stored.entry.state === 'lapsed' || stored.entry.state === 'left') return { outcome: 'done' };
    const result = await this.#options.sales.reservations.cancel({ id: reservation.id, shopperId });
    return result.outcome === 'already_paid' || result.outcome === 'in_checkout' ? result : { outcome: 'done' };
  }

  async #commit(saleId: string, requests: EntryRequest[]): Promise<Decision[]> {
    const values = [saleId, JSON.stringify(requests)];
    const verdict = await call<BatchResult | null>(this.#stores.database, 'enter_queue', values, PURCHASE);
    if (verdict === null) return requests.map(() => ({ outcome: 'not_found' }));
    const { decisions, added, baskets, startsInMs } = verdict;
    this.#known.set(saleId, true);
    if (decisions.some(({ outcome }) => outcome === 'entered' || outcome === 'existing'))
      this.#options.signal.dueIn(startsInMs);
    const accepted = requests.filter((_, index) => decisions[index]?.outcome === 'entered');
    return decisions.map((decision) => {
      if (!('place' in decision)) return decision;
      const [id, number, basket, arrivals] = added[decision.place] as Added;
      const { shopperId, metadata = null } = accepted[decision.place] as EntryRequest;
      const { entry, stub } = baskets[basket] as StoredEntry;
      return {
        outcome: decision.outcome,
        entry: { ...entry, id, shopperId, metadata },
        stub: { ...stub, number, arrivals },
      };
    });
  }
}

/** The same lines in any order are one basket. */
function inOrder(lines: Line[]): Line[] {
  return lines.toSorted((one, other) => (one.itemId < other.itemId ? -1 : 1));
}
