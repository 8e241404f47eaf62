import { BULK } from '../postgres/database.ts';
import { Batcher } from '../runtime/batcher.ts';
import { sleep } from '../runtime/time.ts';
import type { HoldRequest, Refusal } from './decisions.ts';
import { ALL_BUCKETS } from './holder-filter.ts';
import type { SaleContext } from './sale-context.ts';
import type { SaleIds } from './sale-ids.ts';
import { MAX_AGE_MS, type Snapshot, type Taken } from './snapshot.ts';
import { type Doubt, SnapshotMemory } from './snapshot-memory.ts';
import { type Admission, type Holders, LOCK_MS, SnapshotStore } from './snapshot-store.ts';
import { call } from './statements.ts';

const POLL_MS = 50;
/** After this long an instance stops waiting for the elected one, and asks PostgreSQL itself. */
export const PATIENCE_MS = 1000;
/** An instance that has seen no sign of another for this long takes a missing snapshot without an election. */
const ALONE_MS = 10_000;

/** `outdated`: Redis has one from before this instance changed the sale. `down`: Redis did not answer. */
export type Reading = 'found' | 'missing' | 'no_sale' | 'outdated' | 'down';

/** A reservation that waits, or with no request a poll. */
export interface Asker {
  request?: HoldRequest;
  arrivedAt: number;
}

/** A statement that may take a snapshot. Null if there is no such sale. */
type Statement<Result> = (refusedFromMemory: number) => Promise<Result | null>;

/** Keeps one sale's snapshot in this instance's memory and in Redis: reads it, renews it and publishes it. */
export class SharedSnapshot {
  readonly memory: SnapshotMemory;
  readonly #context: SaleContext;
  readonly #ids: SaleIds;
  readonly #saleId: string;
  readonly #store: SnapshotStore;
  readonly #reads: Batcher<Asker, Reading>;
  /** What Redis last had. */
  #seen: { at: number; isMissing: boolean; holdersVersion?: string | null } = { at: 0, isMissing: false };
  #aloneFrom: number;
  #refused = 0;
  #lastRefusedAt = 0;

  constructor(context: SaleContext, ids: SaleIds, saleId: string) {
    const { runtime, redis, clock } = context;
    this.memory = new SnapshotMemory(clock, runtime.now);
    this.#context = context;
    this.#ids = ids;
    this.#saleId = saleId;
    this.#aloneFrom = runtime.now() + ALONE_MS;
    this.#store = new SnapshotStore(redis, runtime.now, saleId);
    this.#reads = new Batcher(runtime, {
      what: 'The sale',
      maxBatchSize: 1024,
      maxRunning: 1,
      maxPending: 20_000,
      timeoutMs: PATIENCE_MS + 4 * runtime.settings.timeoutMs,
      run: async (askers) => Array(askers.length).fill(await this.#readFor(askers)),
    });
  }

  /** From memory. While a crowd is being refused the snapshot is renewed behind it, so that nobody waits. */
  judge(request: HoldRequest, arrivedAt: number): Refusal | Doubt {
    const judgement = this.memory.judge(request, arrivedAt);
    if (typeof judgement === 'string') return judgement;
    this.#refused++;
    this.#lastRefusedAt = arrivedAt;
    this.renewIfDue();
    return judgement;
  }

  /** Reads Redis, in one command for all who ask at once. */
  read(asker: Asker): Promise<Reading> {
    return this.#reads.add(asker);
  }

  /**
   * Waits until the fleet lets this instance ask PostgreSQL, or `stillWaiting` gives nobody after a new read.
   * `unchecked` means that Redis is down, or that patience has run out.
   */
  async admit(stillWaiting: () => Asker[]): Promise<'ticketed' | 'elected' | 'unchecked' | 'answered'> {
    const { now } = this.#context.runtime;
    const giveUpAt = now() + PATIENCE_MS;
    let last: Admission | undefined;
    for (let askers = stillWaiting(); askers.length > 0; askers = stillWaiting()) {
      if (now() >= giveUpAt) return 'unchecked';
      const admission = await this.#ask(requestsOf(askers));
      if (admission === 'ticketed' || admission === 'elected') return admission;
      if (admission === undefined) return 'unchecked';
      if (admission === 'wait' || last === 'changed') await sleep(POLL_MS);
      if ((await this.#read(requestsOf(askers))) === 'outdated') return 'unchecked';
      last = admission;
    }
    return 'answered';
  }

  /** Takes a snapshot with no request to decide. */
  async take(isElected: boolean): Promise<Taken | null> {
    const result = await this.run(isElected, async (refused) => {
      const taken = await call<Taken | null>(this.#context.database, 'take_snapshot', [this.#saleId, refused], {});
      return taken && { taken };
    });
    return result?.taken ?? null;
  }

  /** Runs a statement, and keeps and publishes any snapshot that it took. */
  async run<Result extends { taken: Taken | null }>(
    isElected: boolean,
    statement: Statement<Result>,
  ): Promise<Result | null> {
    const { runtime } = this.#context;
    const sentAt = runtime.now();
    // Recent refusals show PostgreSQL that the crowd is still there.
    const refused = sentAt - this.#lastRefusedAt < MAX_AGE_MS ? this.#refused : 0;
    this.#refused = 0;
    this.#seen.isMissing = false;
    const redisClock = isElected ? runtime.share(this.#store.readClock()) : undefined;
    let isPublishing = false;
    try {
      const result = await statement(refused);
      this.#ids.settle(this.#saleId, result !== null);
      if (result === null) this.memory.forget();
      if (result?.taken && this.memory.keepTaken(result.taken, { sentAt, answeredAt: runtime.now() })) {
        isPublishing = true;
        runtime.defer("publishing a sale's snapshot", this.#publish(result.taken, sentAt, redisClock));
      }
      return result;
    } finally {
      // A slow database must not be asked by every instance that finds nothing published.
      if (runtime.now() - sentAt > LOCK_MS) this.#aloneFrom = runtime.now() + ALONE_MS;
      if (isElected && !isPublishing) runtime.defer('ending an election', this.#store.resign());
    }
  }

  renewIfDue(): void {
    if (this.memory.takeRenewal()) this.#context.runtime.defer("renewing a sale's snapshot", this.#renew());
  }

  /** Makes the next read here, and on any instance without its own copy, go to the database. */
  async invalidate(changedAt?: number): Promise<void> {
    await this.#store.drop();
    this.memory.forget(changedAt);
  }

  async #ask(requests: HoldRequest[]): Promise<Admission | undefined> {
    if (!this.#seen.isMissing) return this.#store.admit(requests, this.memory.last?.takenAt);
    return this.#context.runtime.now() > this.#aloneFrom ? 'elected' : this.#store.volunteer();
  }

  async #readFor(askers: Asker[]): Promise<Reading> {
    const waiting = askers.filter(({ request, arrivedAt }) =>
      request ? this.memory.judge(request, arrivedAt) === 'unknown' : !this.memory.statusAt(arrivedAt),
    );
    return waiting.length === 0 ? 'found' : this.#read(requestsOf(waiting));
  }

  async #read(requests: HoldRequest[]): Promise<Reading> {
    const { now } = this.#context.runtime;
    const sentAt = now();
    const isLeased = requests.length > 0 && Boolean(this.memory.freshAt(sentAt)?.lease);
    const buckets = this.memory.holders.bucketsToRead(requests, isLeased);
    const stored = await this.#store.read(buckets);
    const trip = { sentAt, answeredAt: now() };
    this.#seen = { at: trip.answeredAt, isMissing: !stored?.json, holdersVersion: stored?.holdersVersion };
    if (stored?.json) {
      this.#aloneFrom = trip.answeredAt + ALONE_MS;
      return this.memory.keepStored(stored.json, stored, buckets, trip) ? 'found' : 'outdated';
    }
    if (this.memory.last === undefined && !(await this.#ids.mayExist(this.#saleId))) return 'no_sale';
    return stored === undefined ? 'down' : 'missing';
  }

  async #renew(): Promise<void> {
    const due = this.memory.last;
    // Another instance may have renewed it since it was read.
    if (this.#context.runtime.now() - this.#seen.at > POLL_MS) await this.#read([]);
    if (this.memory.last !== due) return;
    if ((await this.#store.volunteer()) !== 'wait') await this.take(true);
  }

  async #publish(taken: Taken, sentAt: number, redisClock = this.#store.readClock()): Promise<void> {
    const { snapshot } = taken;
    const [offsetMs, holders] = await Promise.all([redisClock, taken.holders ?? this.#largeFilterFor(snapshot)]);
    // Memory is empty if this instance has changed the sale meanwhile.
    if (offsetMs !== undefined && this.memory.last) await this.#store.publish(snapshot, holders, sentAt + offsetMs);
    await this.#context.onRenewal?.(snapshot.sale);
  }

  /** It comes in a statement of its own, unless Redis or memory has it. */
  async #largeFilterFor({ lease }: Snapshot): Promise<Holders> {
    if (lease === null || lease.holdersVersion === this.#seen.holdersVersion) return 'unchanged';
    const { database } = this.#context;
    const filter = this.memory.holders;
    const buckets =
      filter.whole ?? (await call<string[] | null>(database, 'large_holder_filter', [this.#saleId], BULK));
    if (buckets !== null) filter.fill(ALL_BUCKETS, buckets);
    return buckets ?? 'pending';
  }
}

function requestsOf(askers: Asker[]): HoldRequest[] {
  return askers.flatMap(({ request }) => request ?? []);
}
