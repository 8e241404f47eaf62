import { Fault } from '../runtime/fault.ts';
import type { Metrics } from '../runtime/metrics.ts';
import type { Freshness } from './freshness/freshness.ts';
import type { HotKeys } from './hot-keys.ts';
import { currentCall, noteRead } from './loader.ts';
import type { Copy } from './memory.ts';
import { nameOf } from './names.ts';
import { type CacheOptions, type Policy, toPolicy } from './options.ts';
import { Reader } from './read.ts';
import { COUNTERS, type InlineLoader, type Read, type ReadOptions } from './wanted.ts';
import { loadDue } from './warm.ts';

export { type Read, type ReadOptions, type Tier, worstTier } from './wanted.ts';

const MAX_KEYS_PER_READ = 1000;
const HITS_PER_SAMPLE = 16;
const REFRESH_EVERY_MS = 500;

/** A named set of values. It answers from memory, and leaves the rest to its reader. Make one with `Caches.define`. */
export class Cache<Value> {
  readonly policy: Policy<Value>;
  readonly freshness: Freshness;
  readonly reader: Reader<Value>;
  readonly #hotKeys: HotKeys | undefined;
  readonly #metrics: Metrics | undefined;
  /** Keys that were served past their expiry, and wait for the next refresh. */
  readonly #expired = new Set<string>();
  #refreshAt = 0;

  constructor(freshness: Freshness, options: CacheOptions<Value>) {
    this.policy = toPolicy(options, freshness.runtime.settings.timeoutMs);
    this.freshness = freshness;
    this.#metrics = options.counted === false ? undefined : freshness.runtime.metrics;
    this.#hotKeys = this.#metrics && freshness.hotKeys;
    this.reader = new Reader(freshness, this.policy);
  }

  async get(key: string, options?: ReadOptions): Promise<Value | undefined> {
    return (await this.read(key, options)).value;
  }

  /** In the order of `keys`, without the absent ones. */
  async getMany(keys: string[], options?: ReadOptions): Promise<Map<string, Value>> {
    const reads = await this.readMany(keys, options);
    return new Map(reads.flatMap(({ value }, index) => (value === undefined ? [] : [[keys[index] as string, value]])));
  }

  /** The answer if memory has it fresh. It awaits nothing. */
  peek(key: string, now = this.freshness.runtime.now()): Read<Value> | undefined {
    return this.#served(key, this.#remembered(key, now), now);
  }

  /** As `peek` for each key. `last`, its earlier answer for the same keys, saves the searches. */
  peekMany(keys: string[], last: (Read<Value> | undefined)[] = []): (Read<Value> | undefined)[] {
    const [now, isInLoader] = [this.freshness.runtime.now(), currentCall() !== undefined];
    const copies = keys.map((key, at) =>
      this.#served(key, this.#trusted(key, now, isInLoader, last[at] as Copy<Value>), now),
    );
    const hits = copies.filter(Boolean).length;
    if (hits > 0) this.#metrics?.add(COUNTERS.memory, hits);
    return copies;
  }

  /** As `peek`, for values whose loaders come with their reads: nothing if it is due for a refresh. */
  peekFresh(key: string, now = this.freshness.runtime.now()): Value | undefined {
    const copy = this.#remembered(key, now);
    return copy !== undefined && now < copy.freshUntil ? copy.value : undefined;
  }

  /** What memory or Redis has that has not expired. It loads nothing. */
  find(key: string, tags: string[], skipMemory = false): Promise<Value | undefined> {
    const { runtime, shards } = this.freshness;
    return runtime.complete(async () => {
      const remembered = skipMemory && shards.length > 0 ? undefined : this.peekFresh(key);
      return remembered === undefined ? this.reader.find(key, tags, skipMemory) : remembered;
    });
  }

  /** As `get`, and says which tier answered. */
  read(key: string, options: ReadOptions = {}): Promise<Read<Value>> {
    return this.freshness.runtime.complete(
      async () => (!options.skipMemory && this.peek(key)) || this.reader.read(key, options),
    );
  }

  readMany(keys: string[], options: ReadOptions = {}): Promise<Read<Value>[]> {
    return this.freshness.runtime.complete(async () => {
      if (keys.length > MAX_KEYS_PER_READ) {
        throw new Fault('invalid_input', `Read ${MAX_KEYS_PER_READ} keys at most at once.`);
      }
      const remembered = options.skipMemory ? keys.map(() => undefined) : this.peekMany(keys);
      if (remembered.every((read) => read !== undefined)) return remembered;
      return Promise.all(keys.map((key, index) => remembered[index] ?? this.reader.read(key, options)));
    });
  }

  /** As `read`, with a loader that belongs to this call. */
  readWith(key: string, inline: InlineLoader<Value>, options: ReadOptions = {}): Promise<Read<Value>> {
    const { runtime, shards } = this.freshness;
    // Without Redis, memory has seen every invalidation.
    const skipMemory = options.skipMemory && shards.length > 0;
    return runtime.complete(async () => {
      const now = runtime.now();
      const copy = skipMemory ? undefined : this.#remembered(key, now);
      if (copy === undefined) return this.reader.read(key, { ...options, skipMemory }, inline);
      if (!this.#isDue(copy, now)) return copy;
      const refresh = this.reader.share(this.reader.want(key, inline)).then((read) => read.refresh);
      runtime.defer('refreshing a cached value', refresh);
      return { value: copy.value, tier: copy.tier, refresh };
    });
  }

  /** Call after changing data that no trigger watches. */
  invalidate(keys: string | string[]): Promise<void> {
    return this.freshness.invalidate(this.policy.name, [keys].flat());
  }

  /** Invalidates every key. */
  clear(): Promise<void> {
    return this.freshness.invalidate(this.policy.name, null);
  }

  /** For personal data: deletes the keys from Redis and this instance, and leaves their names in no outbox or log. */
  async erase(keys: string[]): Promise<void> {
    const names = keys.map((key) => nameOf(this.policy.name, key));
    this.freshness.memory.drop(names);
    for (const shard of this.freshness.shards) {
      const entries = shard.keys.own(this.policy.name, keys).map((key) => shard.keys.entry(this.policy.name, key));
      if (entries.length > 0) await shard.redis.command('DEL', entries);
    }
    if (keys.length > 0) await this.#hotKeys?.forget(names);
  }

  /** Loads those of the keys that Redis lacks or that are about to expire, and returns how many they were. */
  warm(keys: string[]): Promise<number> {
    return loadDue(this.reader, keys);
  }

  #remembered(key: string, now: number): Copy<Value> | undefined {
    const copy = this.#trusted(key, now, currentCall() !== undefined);
    if (copy !== undefined) this.#metrics?.add(COUNTERS.memory);
    return copy;
  }

  #trusted(key: string, now: number, isInLoader: boolean, last?: Copy<Value>): Copy<Value> | undefined {
    // Memory may be a second behind Redis. What a loader makes of a value outlives that second, so it asks Redis.
    if (isInLoader && this.freshness.shards.length > 0) return undefined;
    // A search now and then keeps its place in the LRU.
    const copy = last?.isKept && last.hits % HITS_PER_SAMPLE > 0 ? last : this.#copyOf(key);
    if (copy === undefined || now >= copy.expiresAt || !this.freshness.trusts(copy, now)) return undefined;
    if (isInLoader) noteRead([nameOf(this.policy.name, key), ...copy.tags]);
    copy.hits++;
    return copy;
  }

  /** Whatever memory has, however old. */
  #copyOf(key: string): Copy<Value> | undefined {
    return this.freshness.memory.get(nameOf(this.policy.name, key)) as Copy<Value> | undefined;
  }

  /** Sees to a copy's refresh, and to the list of hot keys. */
  #served(key: string, copy: Copy<Value> | undefined, now: number): Copy<Value> | undefined {
    if (copy === undefined) return undefined;
    if (this.#isDue(copy, now)) this.#expired.add(key);
    if (this.#expired.size > 0 && now >= this.#refreshAt) this.#refreshExpired(now);
    if (copy.hits % HITS_PER_SAMPLE === 0) this.#hotKeys?.note(nameOf(this.policy.name, key), HITS_PER_SAMPLE);
    return copy;
  }

  /** True once for each `recheckMs` that a copy is past its expiry. */
  #isDue(copy: Copy, now: number): boolean {
    if (now < copy.refreshAt) return false;
    copy.refreshAt = now + this.policy.recheckMs;
    return true;
  }

  /** Nobody waits for a refresh, so expired keys gather for a moment and share one lookup and one load. */
  #refreshExpired(now: number): void {
    const keys = [...this.#expired].slice(0, MAX_KEYS_PER_READ);
    this.#expired.clear();
    this.#refreshAt = now + REFRESH_EVERY_MS;
    const reads = keys.map(async (key) => this.reader.share(this.reader.want(key)));
    this.freshness.runtime.defer('refreshing cached values', Promise.all(reads));
  }
}
