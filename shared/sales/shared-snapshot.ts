import { Batcher } from '../runtime/batcher.ts';
import { sleep } from '../runtime/time.ts';
import type { HoldRequest, Refusal } from './decisions.ts';
import type { SaleContext } from './sale-context.ts';
import type { SaleIds } from './sale-ids.ts';
import { MAX_AGE_MS, type Taken } from './snapshot.ts';
import { type Doubt, SnapshotMemory } from './snapshot-memory.ts';
import { type Admission, SnapshotStore } from './snapshot-store.ts';
import { call } from './statements.ts';

const POLL_MS = 50;
/** After this long an instance stops waiting for the elected one, and asks PostgreSQL itself. */
export const PATIENCE_MS = 1000;

/** `outdated`: Redis has one from before this instance changed the sale. `down`: Redis did not answer. */
export type Reading = 'found' | 'missing' | 'no_sale' | 'outdated' | 'down';

/** A reservation that waits, or with no request a poll. */
export interface Asker {
  request?: HoldRequest;
  arrivedAt: number;
}

/** A statement that may take a snapshot. Null if there is no such sale. */
type Statement<Result> = (refusedFromMemory: number, knownVersion: string | null) => Promise<Result | null>;

/** Keeps one sale's snapshot in this instance's memory and in Redis: reads it, renews it and publishes it. */
export class SharedSnapshot {
  readonly memory: SnapshotMemory;
  readonly #context: SaleContext;
  readonly #ids: SaleIds;
  readonly #saleId: string;
  readonly #store: SnapshotStore;
  readonly #reads: Batcher<Asker, Reading>;
  #readAt = 0;
  #refused = 0;
  #lastRefusedAt = 0;

  constructor(context: SaleContext, ids: SaleIds, saleId: string) {
    const { runtime, redis, clock } = context;
    this.memory = new SnapshotMemory(clock, runtime.now);
    this.#context = context;
    this.#ids = ids;
    this.#saleId = saleId;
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
      const admission = await this.#store.admit(requestsOf(askers), this.memory.last?.takenAt);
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
    const result = await this.run(isElected, async (refused, knownVersion) => {
      const values = [this.#saleId, refused, knownVersion];
      const taken = await call<Taken | null>(this.#context.database, 'take_snapshot', values, {});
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
    const redisClock = isElected ? runtime.share(this.#store.readClock()) : undefined;
    let isPublishing = false;
    try {
      const result = await statement(refused, this.memory.knownVersion);
      this.#ids.settle(this.#saleId, result !== null);
      if (result === null) this.memory.forget();
      if (result?.taken && this.memory.keepTaken(result.taken, { sentAt, answeredAt: runtime.now() })) {
        isPublishing = true;
        runtime.defer("publishing a sale's snapshot", this.#publish(result.taken, sentAt, redisClock));
      }
      return result;
    } finally {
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

  async #readFor(askers: Asker[]): Promise<Reading> {
    const waiting = askers.filter(({ request, arrivedAt }) =>
      request ? this.memory.judge(request, arrivedAt) === 'unknown' : !this.memory.statusAt(arrivedAt),
    );
    return waiting.length === 0 ? 'found' : this.#read(requestsOf(waiting));
  }

  async #read(requests: HoldRequest[]): Promise<Reading> {
    const { now } = this.#context.runtime;
    const buckets = this.memory.bucketsToRead(requests);
    const sentAt = now();
    const stored = await this.#store.read(buckets);
    this.#readAt = now();
    const trip = { sentAt, answeredAt: this.#readAt };
    if (stored?.json) return this.memory.keepStored(stored.json, stored, buckets, trip) ? 'found' : 'outdated';
    const isKnown = stored?.json === '' || this.memory.last !== undefined;
    if (!(isKnown || (await this.#ids.mayExist(this.#saleId)))) return 'no_sale';
    return stored === undefined ? 'down' : 'missing';
  }

  async #renew(): Promise<void> {
    const due = this.memory.last;
    // Another instance may have renewed it since it was read.
    if (this.#context.runtime.now() - this.#readAt > POLL_MS) await this.#read([]);
    if (this.memory.last !== due) return;
    if ((await this.#store.volunteer()) !== false) await this.take(true);
  }

  async #publish(taken: Taken, sentAt: number, redisClock = this.#store.readClock()): Promise<void> {
    const offsetMs = await redisClock;
    // Memory is empty if this instance has changed the sale meanwhile.
    if (offsetMs !== undefined && this.memory.last) await this.#store.publish(taken, sentAt + offsetMs);
    await this.#context.onRenewal?.(taken.snapshot.sale);
  }
}

function requestsOf(askers: Asker[]): HoldRequest[] {
  return askers.flatMap(({ request }) => request ?? []);
}
