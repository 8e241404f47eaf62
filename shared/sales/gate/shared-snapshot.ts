import { call } from '../../postgres/calls.ts';
import { BULK } from '../../postgres/database.ts';
import { PATIENCE_MS, POLL_MS } from '../../redis/election.ts';
import { type Copy, FleetValue, type Shared } from '../../redis/fleet-value.ts';
import { Batcher } from '../../runtime/batcher.ts';
import type { HoldRequest, ReserveRefusal } from '../decisions.ts';
import { ALL_BUCKETS } from './holder-filter.ts';
import type { SaleContext } from './sale-context.ts';
import type { SaleIds } from './sale-ids.ts';
import { MAX_AGE_MS, type Snapshot, type Taken } from './snapshot.ts';
import { type Doubt, type Kept, keptOf, SnapshotMemory } from './snapshot-memory.ts';
import { NONE, SnapshotStore } from './snapshot-store.ts';

const TERM_MS = 300;
/** An instance that has seen no sign of another for this long takes a missing snapshot without an election. */
const ALONE_MS = 10_000;

/** A reservation that waits, or with no request a poll. */
interface Asker {
  request?: HoldRequest;
  arrivedAt: number;
}

/** Its value is undefined if there is no such sale. A hidden one is here. */
export type Polled = Shared<Kept | undefined>;

/** One sale's snapshot, as a `FleetValue` that also has tickets, and that a batch of purchases can load on its way. */
export class SharedSnapshot {
  readonly memory: SnapshotMemory;
  readonly #context: SaleContext;
  readonly #ids: SaleIds;
  readonly #saleId: string;
  readonly #store: SnapshotStore;
  readonly #value: FleetValue<Kept | undefined>;
  readonly #reads: Batcher<Asker, boolean>;
  /** What Redis last had, or is about to be given. `isOutdated`: it is from before this instance changed the sale. */
  #seen: { at: number; takenAt: number; holdersVersion?: string | null; isOutdated?: boolean } = {
    at: 0,
    takenAt: NONE,
  };
  #aloneFrom: number;
  #refused = 0;
  #lastRefusedAt = 0;

  constructor(context: SaleContext, ids: SaleIds, saleId: string) {
    const { runtime, clock } = context;
    this.#context = context;
    this.#ids = ids;
    this.#saleId = saleId;
    this.#aloneFrom = runtime.now() + ALONE_MS;
    this.#store = new SnapshotStore(context, saleId);
    this.#value = new FleetValue(context, {
      what: "The sale's status",
      lifeMs: MAX_AGE_MS,
      termMs: TERM_MS,
      retriesForLatecomers: true,
      get: (isFirstLook) => this.#get(isFirstLook),
      lock: () => this.#lock(),
      load: (isElected) => this.#take(isElected),
    });
    this.memory = new SnapshotMemory(clock, runtime.now, this.#value);
    this.#reads = new Batcher(runtime, {
      what: 'The sale',
      maxBatchSize: 1024,
      maxRunning: 1,
      maxPending: 20_000,
      timeoutMs: PATIENCE_MS + 4 * runtime.settings.timeoutMs,
      run: async (askers) => Array(askers.length).fill(await this.#readFor(askers)),
    });
  }

  /** A poll, from memory alone. */
  peek(): Polled | undefined {
    const polled = this.#value.peek();
    if (polled?.tier === 'memory') this.#renewIfDue();
    return polled;
  }

  /** It reads Redis before it joins a fetch, so a statement that is stuck here delays nobody while others publish. */
  async poll(): Promise<Polled | undefined> {
    const arrivedAt = this.#context.runtime.now();
    if (!(await this.read({ arrivedAt }))) return undefined;
    const polled = await this.#value.read(arrivedAt);
    if (polled.tier === 'redis') this.#renewIfDue();
    return polled;
  }

  /** From memory. While a crowd is being refused the snapshot is renewed behind it, so that nobody waits. */
  judge(request: HoldRequest, arrivedAt: number): ReserveRefusal | Doubt {
    const judgement = this.memory.judge(request, arrivedAt);
    if (typeof judgement === 'string') return judgement;
    this.#refused++;
    this.#lastRefusedAt = arrivedAt;
    this.#renewIfDue();
    return judgement;
  }

  /** Reads Redis, in one command for all who ask at once. False if there is no such sale. */
  read(asker: Asker): Promise<boolean> {
    return this.#reads.add(asker);
  }

  /** Runs `decide` once there are tickets, or this instance is elected, or `stillWaiting` gives nobody after a read. */
  async admit(stillWaiting: () => HoldRequest[], decide: (isElected: boolean) => Promise<void>): Promise<void> {
    const isSettledByRead = async (): Promise<boolean> => {
      await this.#read(stillWaiting());
      return stillWaiting().length === 0;
    };
    const mayGoOn = async (isFirstLook: boolean): Promise<boolean> => {
      if (isFirstLook ? stillWaiting().length === 0 : await isSettledByRead()) return true;
      if (this.#seen.takenAt === NONE) return false;
      const reply = await this.#store.takeTickets(stillWaiting());
      if (reply === 'ticketed' || reply === undefined) return true;
      return Number(reply) !== this.#seen.takenAt && isSettledByRead();
    };
    // Any result but undefined ends the election.
    const goOn = (isElected: boolean): Promise<true> => decide(isElected).then(() => true);
    await this.#value.elect(async (isFirstLook) => ((await mayGoOn(isFirstLook)) ? goOn(false) : undefined), goOn);
  }

  /** Runs a statement, which gives null if there is no such sale, and keeps and publishes any snapshot that it took. */
  async run<Result extends { taken: Taken | null }>(
    isElected: boolean,
    statement: (refusedFromMemory: number) => Promise<Result | null>,
  ): Promise<Result | null> {
    const { runtime, jobs } = this.#context;
    const sentAt = runtime.now();
    // Recent refusals show PostgreSQL that the crowd is still there.
    const refused = sentAt - this.#lastRefusedAt < MAX_AGE_MS ? this.#refused : 0;
    this.#refused = 0;
    const redisClock = isElected ? runtime.share(this.#store.readClock()) : undefined;
    const result = await statement(refused).finally(() => {
      // A slow database must not be asked by every instance that finds nothing published.
      if (runtime.now() - sentAt > TERM_MS) this.#aloneFrom = runtime.now() + ALONE_MS;
    });
    this.#ids.settle(this.#saleId, result !== null);
    if (result === null) this.memory.forget();
    if (result?.taken && this.memory.keepTaken(result.taken, { sentAt, answeredAt: runtime.now() })) {
      this.#seen = { ...this.#seen, takenAt: result.taken.snapshot.takenAt, isOutdated: false };
      runtime.defer("publishing a sale's snapshot", this.#publish(result.taken, sentAt, redisClock));
      for (const job of jobs) runtime.defer('a job of a sale in demand', job(result.taken.snapshot.sale));
    }
    return result;
  }

  /** Makes the next read here, and on any instance without its own copy, go to the database. */
  async invalidate(changedAt?: number): Promise<void> {
    await this.#store.drop();
    this.memory.forget(changedAt);
  }

  async #get(isFirstLook: boolean): Promise<Copy<Kept | undefined> | undefined> {
    const arrivedAt = this.#context.runtime.now();
    // The first look was the poll's own.
    if (!isFirstLook) await this.read({ arrivedAt });
    return this.#value.copyAt(arrivedAt);
  }

  #lock(): string | undefined {
    const { takenAt, isOutdated } = this.#seen;
    const isAlone = takenAt === NONE && this.#context.runtime.now() > this.#aloneFrom;
    return isAlone || isOutdated ? undefined : this.#store.lockAfter(takenAt);
  }

  /** Takes a snapshot with no request to decide. */
  async #take(isElected: boolean): Promise<Copy<Kept | undefined>> {
    const { database, runtime } = this.#context;
    const result = await this.run(isElected, async (refused) => {
      const taken = await call<Taken | null>(database, 'take_snapshot', [this.#saleId, refused], {});
      return taken && { taken };
    });
    const now = runtime.now();
    return { value: result ? keptOf(result.taken.snapshot) : undefined, tier: 'database', loadedAt: now, until: now };
  }

  async #readFor(askers: Asker[]): Promise<boolean> {
    const waiting = askers.filter(({ request, arrivedAt }) =>
      request ? this.memory.judge(request, arrivedAt) === 'unknown' : !this.#value.copyAt(arrivedAt),
    );
    return waiting.length === 0 || this.#read(waiting.flatMap(({ request }) => request ?? []));
  }

  async #read(requests: HoldRequest[]): Promise<boolean> {
    const { now } = this.#context.runtime;
    const sentAt = now();
    const isLeased = requests.length > 0 && Boolean(this.memory.freshAt(sentAt)?.lease);
    const buckets = this.memory.holders.bucketsToRead(requests, isLeased);
    const stored = await this.#store.read(buckets);
    const at = now();
    const kept = stored && this.memory.keepStored(stored, buckets, { sentAt, answeredAt: at });
    this.#seen = {
      at,
      takenAt: kept?.takenAt ?? NONE,
      holdersVersion: stored?.holdersVersion,
      isOutdated: stored && !kept,
    };
    if (stored === undefined) return this.memory.last !== undefined || this.#ids.mayExist(this.#saleId);
    this.#aloneFrom = at + ALONE_MS;
    return true;
  }

  #renewIfDue(): void {
    if (this.memory.takeRenewal()) this.#context.runtime.defer("renewing a sale's snapshot", this.#renew());
  }

  async #renew(): Promise<void> {
    const due = this.memory.last;
    // Another instance may have renewed it since it was read.
    if (this.#context.runtime.now() - this.#seen.at > POLL_MS) await this.#read([]);
    if (this.memory.last === due) await this.#value.renew();
  }

  async #publish(taken: Taken, sentAt: number, redisClock = this.#store.readClock()): Promise<void> {
    const { snapshot } = taken;
    const [offsetMs, holders] = await Promise.all([redisClock, taken.holders ?? this.#largeFilterFor(snapshot)]);
    // Memory is empty if this instance has changed the sale meanwhile.
    if (offsetMs !== undefined && this.memory.last) await this.#store.publish(snapshot, holders, sentAt + offsetMs);
  }

  /** It comes in a statement of its own, unless memory has it. Undefined if Redis has it, or soon will. */
  async #largeFilterFor({ lease, takenAt }: Snapshot): Promise<string[] | undefined> {
    if (lease === null || lease.holdersVersion === this.#seen.holdersVersion) return undefined;
    const { database } = this.#context;
    const filter = this.memory.holders;
    const buckets =
      filter.whole ?? (await call<string[] | null>(database, 'large_holder_filter', [this.#saleId], BULK));
    // Another instance is building it. Taking the next lock makes the losers wait for that, while buyers take tickets.
    if (buckets === null) await this.#value.election.stand(this.#store.lockAfter(takenAt));
    else filter.fill(ALL_BUCKETS, buckets);
    return buckets ?? undefined;
  }
}
