import { connectRedis } from '../redis/redis.ts';
import type { RedisAddress } from '../redis/transport.ts';
import { Fault } from '../runtime/fault.ts';
import { type Host, Runtime } from '../runtime/runtime.ts';
import { type Env, readSettings } from '../runtime/settings.ts';
import { Cache } from './cache.ts';
import type { Caches } from './caches.ts';
import { DirectFreshness } from './freshness/direct.ts';
import { LocalFreshness } from './freshness/freshness.ts';
import { withJitter } from './loader.ts';
import { checkNumbers, type Json, type Lifetime, NO_LOADER } from './options.ts';
import { begin, type Moment, type SetOptions, write } from './write.ts';

export type { Moment, SetOptions };

export interface CreateCacheOptions extends Host {
  /** Upstash's `{url, token}`, or `{url: 'redis://...'}`. With neither this nor `caches`, values stay in memory. */
  redis?: RedisAddress;
  /** In place of `redis`: the app's own caches, or `new Caches(connectStores(env))`. Writes in SQL then invalidate too. */
  caches?: Caches;
  /** Keeps its keys apart from those of other caches on the same Redis. Tags are shared. */
  name?: string;
  /** Change it when the shape of the values changes: those of another version are never read. */
  version?: number;
  /** How long a loader may take: 10 s by default. */
  timeoutMs?: number;
  /** Settings such as `BREAKWATER_PREFIX` and `BREAKWATER_MEMORY_MB`. */
  env?: Env;
}

export interface EntryOptions {
  /** A value expires at a random point in the last fifth of this: a minute by default. */
  ttlMs?: number;
  /** How long after that it is served while one reader refreshes it: as long as `ttlMs` by default. */
  staleMs?: number;
  /** How long after that a copy in memory stands in for a load that fails: an hour by default. */
  staleIfErrorMs?: number;
}

export interface GetOptions {
  /** Up to 128. An entry in Redis that was not stored with all of them counts as missing. */
  tags?: string[];
  /** Ask Redis even if memory has the key, and so see every invalidation that has been acknowledged. */
  skipMemory?: boolean;
}

export interface GetOrSetOptions<Value = unknown> extends EntryOptions, GetOptions {
  /** For what is known only from the value: more tags, and times in place of those above. */
  optionsFor?: (value: Value) => { tags?: string[]; ttlMs?: number; staleMs?: number };
}

/** A cache whose loaders come with each read. Nothing connects until it is used. */
export function createCache(options: CreateCacheOptions = {}): KeyValueCache {
  const { redis: address, caches, env = {}, name = 'default', version, timeoutMs = 10_000 } = options;
  if (address && caches) throw new Fault('misconfigured', 'Give createCache either "redis" or "caches", not both.');
  const terms = { name, version, timeoutMs, load: NO_LOADER };
  if (caches) return new KeyValueCache(caches.define(terms));
  const runtime = new Runtime(readSettings(env), options);
  const redis = address && connectRedis(address, runtime);
  const freshness = redis ? new DirectFreshness(runtime, redis) : new LocalFreshness(runtime);
  return new KeyValueCache(new Cache(freshness, terms), async () => redis?.close());
}

/** Checks the options, and fills in the defaults. */
export function entryTerms(cache: string, options: EntryOptions): Required<EntryOptions> {
  const { ttlMs = 60_000, staleMs = ttlMs, staleIfErrorMs = 3_600_000 } = options;
  checkNumbers(cache, { ttlMs, staleMs, staleIfErrorMs });
  return { ttlMs, staleMs, staleIfErrorMs };
}

export class KeyValueCache {
  /** The cache beneath, whose `readWith` also says which tier answered. */
  readonly values: Cache<unknown>;
  readonly runtime: Runtime;
  /** Ends the connection to a plain Redis that `createCache` opened. */
  readonly close: () => Promise<void>;

  constructor(values: Cache<unknown>, close = async (): Promise<void> => {}) {
    this.values = values;
    this.runtime = values.freshness.runtime;
    this.close = close;
  }

  /** The cached value, or else what `load` gives, as JSON makes it and frozen. `undefined` is not cached. */
  async getOrSet<Value>(
    key: string,
    load: () => Value | PromiseLike<Value>,
    options: GetOrSetOptions<Value> = {},
  ): Promise<Json<Value>> {
    const { name } = this.values.policy;
    const { tags = [], skipMemory, optionsFor } = options;
    const { staleIfErrorMs } = entryTerms(name, options);
    function lifetime(loaded: unknown): Lifetime {
      if (loaded === undefined) return { freshMs: 0, staleMs: 0 };
      const { ttlMs = options.ttlMs, staleMs = options.staleMs } = optionsFor?.(loaded as Value) ?? {};
      const terms = entryTerms(name, { ttlMs, staleMs });
      return { freshMs: withJitter(terms.ttlMs), staleMs: terms.staleMs };
    }
    const tagsOf = (loaded: unknown): string[] => optionsFor?.(loaded as Value).tags ?? [];
    const inline = { load: async () => load(), tags, tagsOf, lifetime, staleIfErrorMs };
    return (await this.values.readWith(key, inline, { skipMemory })).value as Json<Value>;
  }

  /** Undefined if the key has no value, if that has expired, or if only Redis has it and is out of reach. */
  get<Value = unknown>(key: string, { tags = [], skipMemory }: GetOptions = {}): Promise<Json<Value> | undefined> {
    return this.values.find(key, tags, skipMemory) as Promise<Json<Value> | undefined>;
  }

  /** Call before reading what a value is made of, and give the result to `set` as `since`. */
  begin(key: string): Promise<Moment> {
    return this.runtime.complete(async () => begin(this.values, key));
  }

  /** Replaces the key's value on every instance within a second. False if `since` kept it from being stored. */
  set(key: string, value: unknown, options: SetOptions = {}): Promise<boolean> {
    return this.runtime.complete(async () => write(this.values, key, value, options));
  }

  invalidate(keys: string | string[]): Promise<void> {
    return this.values.invalidate(keys);
  }

  /** `product:*` stands for every tag that starts with `product:`. */
  invalidateTags(tags: string | string[]): Promise<void> {
    return this.values.freshness.invalidateTags(tags);
  }

  clear(): Promise<void> {
    return this.values.clear();
  }
}
