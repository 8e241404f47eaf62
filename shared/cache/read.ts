// A read that memory could not answer, from top to bottom: share it, look it up, lease it, load it, fill it, keep it.
import { Batcher } from '../runtime/batcher.ts';
import { Fault, ignoreOutage } from '../runtime/fault.ts';
import { Pacer } from '../runtime/pacer.ts';
import { SharedCalls } from '../runtime/shared-call.ts';
import { sleep } from '../runtime/time.ts';
import { Entries, type Fill, type Found, type Lease, type Refused } from './entries.ts';
import type { Freshness } from './freshness/freshness.ts';
import { isBefore, VALID_MS, type Version } from './invalidation-log.ts';
import { currentCall, load, noteRead, ownCallOf } from './loader.ts';
import type { Copy } from './memory.ts';
import { addTags, checkText, MAX_TAGS, MAX_TAGS_PER_KEY, nameOf, shardOf, withFamilies } from './names.ts';
import type { Policy } from './options.ts';
import {
  type Answer,
  COUNTERS,
  type InlineLoader,
  type Read,
  type ReadOptions,
  type Stored,
  type Tier,
  type Wanted,
} from './wanted.ts';

// A value from Redis costs far less than a load, but `no-cache` must not make it free to ask for.
const SKIPPING_MEMORY_CHARGE = 0.1;
const FIRST_WAIT_MS = 10;
const LONGEST_WAIT_MS = 160;
const TO_REDIS = { maxBatchSize: 200, maxRunning: 16, gatherMs: 3, maxPending: 10_000 };
// A lookup waits for no other. Where commands are free, it gathers only on an instance so busy that this saves its CPU.
const BILLED_LOOKUPS = { ...TO_REDIS, maxRunning: 128 };
const FREE_LOOKUPS = { ...BILLED_LOOKUPS, gatherMs: 1, gatherFrom: 16 };
const TO_LOADER = { ...TO_REDIS, maxRunning: 4, gatherMs: 0 };

/** `isStored` is false if the key changed during the load, or Redis could not say. */
type Loaded<Value> = { read: Answer<Value>; isStored: boolean };
type Origin = Pick<Copy, 'readAt' | 'validUntil'> & { version: Version };
type Turn<Value> = (() => Promise<Loaded<Value>>) | Refused;

/** Each shard has batches of its own, so a slow node holds up no other. */
type InShard<Value> = { entries: Entries; lookups: Batcher<Wanted, Found>; leases: Batcher<Found, Turn<Value>> };

/** A meter's refusal, which is its cause. It concerns one reader, and not those who share the read. */
class LoadRefused extends Error {}

/** One cache's way from a miss to a value. It alone decides what an outage means. */
export class Reader<Value> {
  /** Long enough to outlast the lease of a loader that died, and then load. */
  readonly timeoutMs: number;
  readonly #freshness: Freshness;
  readonly #policy: Policy<Value>;
  /** The tags of a key that has none of its own. Its copies share the list. */
  readonly #familyOnly: string[];
  readonly #flights: SharedCalls<Answer<Value>, Version>;
  readonly #shards: InShard<Value>[];
  readonly #loads: Batcher<Lease, Loaded<Value> | Fault>;
  /** A loader that reads its own cache must not wait for a batch that waits for it, so each call has its own. */
  readonly #unleased = new WeakMap<object, Batcher<Wanted<Value>, Answer<Value> | Fault>>();
  readonly #loading: { what: string; timeoutMs: number };
  readonly #logging = new Pacer({ perSecond: 1 });

  constructor(freshness: Freshness, policy: Policy<Value>) {
    const { runtime } = freshness;
    const storeMs = runtime.settings.timeoutMs;
    this.timeoutMs = 3 * policy.timeoutMs + 2 * storeMs;
    this.#freshness = freshness;
    this.#policy = policy;
    this.#familyOnly = [nameOf(policy.name, null)];
    this.#loading = { what: `Loading "${policy.name}"`, timeoutMs: 2 * policy.timeoutMs + storeMs };
    const lookingUp = { what: `Looking up "${policy.name}"`, timeoutMs: 3 * storeMs };
    this.#flights = new SharedCalls(runtime, 'A shared read', this.timeoutMs);
    this.#shards = freshness.shards.map((shard) => {
      const [entries, limits] = [new Entries(shard, policy), shard.redis.isBilled ? BILLED_LOOKUPS : FREE_LOOKUPS];
      return {
        entries,
        lookups: new Batcher(runtime, { ...limits, ...lookingUp, run: (batch) => entries.lookUp(batch) }),
        leases: new Batcher(runtime, { ...TO_REDIS, ...this.#loading, run: (batch) => this.#lease(entries, batch) }),
      };
    });
    this.#loads = new Batcher(runtime, { ...TO_LOADER, ...this.#loading, run: (batch) => this.#loadAndFill(batch) });
  }

  async read(key: string, options: ReadOptions, inline?: InlineLoader<Value>): Promise<Read<Value>> {
    if (!this.accepts(key)) return { value: undefined, tier: 'memory' };
    const wanted = this.want(key, inline, options);
    // Before the read, since a loader may make something of its failure.
    noteRead([wanted.name, ...wanted.tags]);
    const answer = await this.share(wanted).catch((error: unknown) => this.#staleIfError(error, wanted));
    if (answer.tier === 'database' || answer.value === undefined) options.meter?.charge(1);
    else if (options.skipMemory) options.meter?.charge(SKIPPING_MEMORY_CHARGE);
    return this.#note(answer);
  }

  /** As `read`, but it loads nothing. */
  async find(key: string, tags: string[], skipMemory: boolean): Promise<Value | undefined> {
    const wanted = { ...this.want(key, undefined, { skipMemory }, tags), isPassive: true };
    noteRead([wanted.name, ...wanted.tags]);
    const answer = await this.share(wanted).catch(ignoreOutage);
    return answer && this.#note(answer).value;
  }

  accepts(key: string): boolean {
    checkText(key, 'key');
    return this.#policy.accepts?.(key) ?? true;
  }

  want(key: string, inline?: InlineLoader<Value>, options: ReadOptions = {}, ownTags = inline?.tags): Wanted<Value> {
    checkText(key, 'key');
    const { memory, shards } = this.#freshness;
    const name = nameOf(this.#policy.name, key);
    const shard = shardOf(name, shards.length);
    const tags = withFamilies(ownTags ?? this.#policy.tags(key), ownTags ? MAX_TAGS : MAX_TAGS_PER_KEY);
    const isForLoader = currentCall() !== undefined && shards.length > 0;
    return {
      key,
      name,
      shard,
      log: this.#freshness.logOf(shard),
      tags: addTags(name, this.#familyOnly, tags),
      likelyTags: memory.get(name)?.tags,
      aheadMs: this.#policy.expiry.mode === 'never' ? Number.NEGATIVE_INFINITY : 0,
      fromLeader: options.skipMemory || isForLoader,
      isForLoader,
      inline,
      meter: options.meter,
    };
  }

  inShard({ shard }: Wanted): InShard<Value> {
    return this.#shards[shard] as InShard<Value>;
  }

  /** Readers of one key share a read, as long as it is recent enough to be fresh for them. */
  async share(wanted: Wanted<Value>): Promise<Answer<Value>> {
    // The flight may be waiting for the very loader that is reading.
    if (ownCallOf(this.#policy)) return this.readAlone(wanted);
    const { runtime, shards } = this.#freshness;
    const { name, log, tags, fromLeader } = wanted;
    const key = wanted.isPassive ? `\0${wanted.key}` : wanted.key;
    const flight = fromLeader ? undefined : this.#flights.running(key);
    const isRecent = flight && (shards.length === 0 || isBefore(flight.startedAt + VALID_MS, runtime.now()));
    if (!isRecent || log.hasChangedSince(flight.note, [name, ...tags])) {
      return this.#flights.start(key, () => this.readAlone(wanted), log.version);
    }
    const hasHeardSince = log.position > flight.note.position;
    try {
      // Its refresh belongs to the reader who started it.
      const { value, tier, tags = [] } = await this.#flights.join(flight);
      return hasHeardSince && log.hasChangedSince(flight.note, tags) ? this.share(wanted) : { value, tier, tags };
    } catch (error) {
      if (error instanceof LoadRefused) return this.share(wanted);
      throw error;
    }
  }

  async readAlone(wanted: Wanted<Value>): Promise<Answer<Value>> {
    const { runtime, memory, shards } = this.#freshness;
    if (shards.length === 0) return this.#withoutLease(wanted);
    const { lookups, leases } = this.inShard(wanted);
    const giveUpAt = runtime.now() + this.timeoutMs;
    let asked = wanted;
    let mayLoadAgain = wanted.inline === undefined;

    for (let waitMs = FIRST_WAIT_MS; runtime.now() < giveUpAt; waitMs = Math.min(2 * waitMs, LONGEST_WAIT_MS)) {
      const found = await lookups.add(asked).catch(ignoreOutage);
      if (!found?.isFresh) return this.#unexpired(found, 'stale') ?? this.#withoutLease(wanted);
      if (wanted.isPassive) return this.#unexpired(found, 'redis') ?? { value: undefined, tier: 'redis' };
      if (found.stored !== undefined) return this.#hit(found, found.stored);
      // The lease could be that of the very loader that is reading.
      if (ownCallOf(this.#policy)) return this.#withoutLease(wanted);

      if (!found.isLeased) admit(wanted);
      const turn = found.isLeased ? 'leased' : await leases.add(found).catch(ignoreOutage);
      if (turn === undefined) return this.#withoutLease(wanted);
      if (turn === 'unknown') return { value: undefined, tier: 'redis' };
      if (typeof turn === 'function') {
        // One more try gets past a lost connection, and gives readers the write that overtook their load.
        const mayRetry: boolean = mayLoadAgain && memory.get(wanted.name)?.value === undefined;
        const loaded: Loaded<Value> | undefined = await (mayRetry ? turn().catch(ignoreOutage) : turn());
        if (loaded && (loaded.isStored || loaded.read.tier === 'stale' || !mayLoadAgain)) return loaded.read;
        mayLoadAgain = false;
      } else if (turn !== 'changed') {
        await sleep(waitMs);
      }
      // A replica may not have the entry that the leader has just judged by.
      asked = turn === 'changed' ? { ...wanted, fromLeader: true } : wanted;
    }
    throw new Fault('overloaded', 'No load of this key finished in time.');
  }

  /** Stale-while-revalidate: an expired value is served, and the one reader that gets its lease reloads it. */
  #hit(found: Found, stored: Stored): Answer<Value> {
    const { runtime, memory } = this.#freshness;
    const hit = this.keep('redis', found.wanted, stored, memory.admits(found.wanted.name) ? found : undefined);
    if (stored.freshUntil - runtime.now() > found.wanted.aheadMs || found.isLeased) return hit;
    const leasing = this.inShard(found.wanted).leases.add(found).catch(ignoreOutage);
    const refresh = leasing.then(async (turn) => typeof turn === 'function' && Boolean(await turn()));
    runtime.defer('refreshing a cached value', refresh);
    return { ...hit, refresh };
  }

  /** For a reader that will not refresh it. Never an absence, since an old "not found" could be a false one. */
  #unexpired(found: Found | undefined, tier: Tier): Answer<Value> | undefined {
    if (found?.stored?.text === undefined) return undefined;
    const answer = this.keep(tier, found.wanted, found.stored, found);
    return found.stored.freshUntil > this.#freshness.runtime.now() ? answer : undefined;
  }

  /** The cache's own loads start here, together, so that they share a statement. An inline one runs in its own request. */
  async #lease(entries: Entries, batch: Found[]): Promise<Turn<Value>[]> {
    const { runtime } = this.#freshness;
    const distinct = [...new Map(batch.map((found) => [found.wanted.key, found])).values()];
    const granted = await entries.lease(distinct);
    return batch.map((found) => {
      const lease = granted[distinct.indexOf(found)] ?? 'changed';
      if (typeof lease === 'string') return lease;
      if (found.wanted.inline) return async () => orThrow((await this.#loadAndFill([lease]))[0]);
      const loading = runtime.share(this.#loads.add(lease).then(orThrow));
      return () => runtime.join(loading, this.#loading.timeoutMs, this.#loading.what);
    });
  }

  async #loadAndFill(leases: Lease[]): Promise<(Loaded<Value> | Fault)[]> {
    const { runtime } = this.#freshness;
    const batch = leases.map(({ found }) => found.wanted as Wanted<Value>);
    const { results, isStale } = await load(this.#freshness, this.#policy, batch).catch(async (error: unknown) => {
      await this.#fill(leases, []);
      throw error;
    });
    const storable = results.map((stored) => (stored instanceof Fault || isStale ? undefined : stored));
    const accepted = await this.#fill(leases, storable);
    return leases.map((lease, at) => {
      const { wanted, version } = lease.found;
      const [stored, isStored] = [results[at] as Stored | Fault, accepted.has(lease) && !isStale];
      if (stored instanceof Fault) return stored;
      if (lease.lacksFilter && stored.text === undefined) this.#freshness.onFilterMissed();
      const origin = isStored ? { version, readAt: runtime.now() } : undefined;
      return { read: this.keep(isStale ? 'stale' : 'database', wanted, stored, origin), isStored };
    });
  }

  /** Gives the leases that still held. */
  async #fill(leases: Lease[], values: (Stored | undefined)[]): Promise<Set<Lease>> {
    const fills = leases.map((lease, at): Fill => [lease, values[at]]);
    const filling = this.#shards.map(({ entries }, shard) =>
      entries.fill(fills.filter(([{ found }]) => found.wanted.shard === shard)).catch((error: unknown) => {
        this.#freshness.runtime.logFault(error, { during: 'filling the cache' });
        return [];
      }),
    );
    return new Set((await Promise.all(filling)).flat());
  }

  async #withoutLease(wanted: Wanted<Value>): Promise<Answer<Value>> {
    if (wanted.isPassive) return { value: undefined, tier: 'memory' };
    admit(wanted);
    if (wanted.inline) return orThrow((await this.#loadUnleased([wanted]))[0]);
    const caller = ownCallOf(this.#policy) ?? this;
    const batches =
      this.#unleased.get(caller) ??
      new Batcher(this.#freshness.runtime, { ...TO_LOADER, ...this.#loading, run: (all) => this.#loadUnleased(all) });
    this.#unleased.set(caller, batches);
    return orThrow(await batches.add(wanted));
  }

  async #loadUnleased(batch: Wanted<Value>[]): Promise<(Answer<Value> | Fault)[]> {
    const { runtime, loads, shards } = this.#freshness;
    const isPaced = shards.length > 0 && !ownCallOf(this.#policy);
    const waitMs = isPaced ? loads.book(runtime.now(), this.#policy.timeoutMs) : 0;
    if (waitMs === undefined) throw new Fault('overloaded', "This instance's budget of loads is spent.");
    if (waitMs > 0) await sleep(waitMs);
    const readAt = runtime.now();
    const versions = batch.map(({ log }) => log.version);
    const { results, isStale } = await load(this.#freshness, this.#policy, batch);
    return results.map((stored, at) => {
      if (stored instanceof Fault) return stored;
      if (isStale) return this.keep('stale', batch[at] as Wanted, stored);
      const origin = { version: versions[at] as Version, readAt, validUntil: readAt + VALID_MS };
      return this.keep('database', batch[at] as Wanted, stored, origin);
    });
  }

  /** Decodes a value. Given its origin, it also keeps a copy in memory, unless the key has changed since it was read. */
  keep(tier: Tier, { name, shard, log }: Wanted, stored: Stored, origin?: Origin): Answer<Value> {
    const { codec, recheckMs } = this.#policy;
    const { text, tags, freshUntil, expiresAt } = stored;
    const value = text === undefined ? undefined : codec.decode(text);
    if (origin && !log.hasChangedSince(origin.version, [name, ...tags])) {
      const { version, readAt, validUntil } = origin;
      const copy: Copy = {
        value,
        tier: 'memory',
        tags,
        shard,
        generation: version.generation,
        validUntil,
        readAt,
        freshUntil,
        expiresAt,
        refreshAt: freshUntil > readAt ? freshUntil : readAt + recheckMs,
        hits: 0,
        isKept: false,
      };
      this.#freshness.memory.put(name, copy, text ?? '', codec.weight);
    }
    return { value, tier, tags };
  }

  /** A copy, else the fallback, else the error. Never an absence: an old "not found" could be a false one. */
  #staleIfError(error: unknown, { key, name, log, inline }: Wanted<Value>): Read<Value> {
    if (error instanceof LoadRefused) throw error.cause;
    const { runtime, memory } = this.#freshness;
    const { fallback } = this.#policy;
    const [copy, now] = [memory.get(name) as Copy<Value> | undefined, runtime.now()];
    // `getOrSet` cannot mark a value as stale, so it gets no copy whose invalidation may have been missed.
    const hasCopy =
      copy?.value !== undefined &&
      (inline === undefined || (copy.generation === log.generation && now < copy.expiresAt + inline.staleIfErrorMs));
    if (!hasCopy && fallback === undefined) throw error;
    // In an outage every read comes here.
    if (this.#logging.take(now)) runtime.logFault(error, { during: `reading "${this.#policy.name}"` });
    return hasCopy ? { value: copy.value, tier: 'stale' } : { value: fallback?.(key), tier: 'fallback' };
  }

  #note({ value, tier, refresh, tags = [] }: Answer<Value>): Read<Value> {
    noteRead(tags, tier === 'stale' || tier === 'fallback');
    if (this.#policy.counted !== false) this.#freshness.runtime.metrics.add(COUNTERS[tier]);
    return refresh ? { value, tier, refresh } : { value, tier };
  }
}

function admit({ meter }: Wanted): void {
  try {
    meter?.admit();
  } catch (cause) {
    throw new LoadRefused('The caller may cause no load.', { cause });
  }
}

function orThrow<T>(result: T | Fault | undefined): T {
  if (result instanceof Fault) throw result;
  return result as T;
}
