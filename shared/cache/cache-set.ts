import type { Redis } from '../redis/redis.ts';
import { Fault } from '../runtime/fault.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { Cache } from './cache.ts';
import type { ChangeSource } from './change-source.ts';
import { type Invalidation, toChange } from './changes.ts';
import type { CacheCore } from './core.ts';
import { InvalidationLog } from './invalidation-log.ts';
import { CacheKeys } from './keys.ts';
import { LoadBudget } from './load-budget.ts';
import { Memory } from './memory.ts';
import { type CacheOptions, type Codec, checkCacheName, checkText, type Json, toPolicy } from './options.ts';
import { StateReader } from './state.ts';
import { Validator } from './validator.ts';

const MAX_NAMES_PER_INVALIDATION = 100_000;

export interface SharedTier {
  redis: Redis;
  /** Of the database whose outbox the source reads, if it does. */
  addressId?: string;
  source: (states: StateReader) => ChangeSource;
}

/** An instance's caches. They share its memory budget and one invalidation log. */
export class CacheSet {
  protected readonly core: CacheCore;
  readonly #byName = new Map<string, Cache<unknown>>();

  /** Without `shared`, they live in memory alone. */
  constructor(runtime: Runtime, shared?: SharedTier) {
    const memory = new Memory(runtime.settings.memoryMb * 2 ** 20);
    const log = new InvalidationLog(memory);
    const invalidate = (invalidation: Invalidation): Promise<void> => this.#invalidate(invalidation);
    this.core = { runtime, memory, log, budget: new LoadBudget(runtime), invalidate };
    if (shared === undefined) return;
    const { redis, addressId, source } = shared;
    const keys = new CacheKeys(redis, addressId === undefined ? 'kv' : 'cache');
    const states = new StateReader(runtime, redis, keys, log, addressId);
    this.core.validator = new Validator(states, source(states));
  }

  /** Readers get what the codec gives back, which by default is what JSON makes of the value. */
  define<Value>(options: CacheOptions<Value> & { codec: Codec<Value> }): Cache<Value>;
  define<Value>(options: CacheOptions<Value>): Cache<Json<Value>>;
  define(options: CacheOptions<unknown>): Cache<unknown> {
    if (this.#byName.has(options.name)) {
      throw new Fault('invalid_input', `The cache "${options.name}" is already defined.`);
    }
    const cache = new Cache(this.core, toPolicy(options, this.core.runtime.settings.timeoutMs));
    this.#byName.set(options.name, cache);
    return cache;
  }

  get all(): Cache<unknown>[] {
    return [...this.#byName.values()];
  }

  /** This instance's use of its memory budget. */
  get memoryBytes(): number {
    return this.core.memory.bytes;
  }

  /** By name, so the cache need not be defined in this program. Null for `keys` means all of them. */
  invalidate(cache: string, keys: string[] | null): Promise<void> {
    return this.#invalidate({ caches: [{ cache, keys }], tags: [] });
  }

  invalidateTags(tags: string | string[]): Promise<void> {
    return this.#invalidate({ caches: [], tags: [tags].flat() });
  }

  async #invalidate(invalidation: Invalidation): Promise<void> {
    const { runtime, log, validator } = this.core;
    const keys = invalidation.caches.flatMap(({ keys }) => keys ?? []);
    if (keys.length + invalidation.tags.length > MAX_NAMES_PER_INVALIDATION) {
      throw new Fault('invalid_input', 'Invalidate 100,000 keys or tags at most at once, or clear the cache.');
    }
    for (const { cache } of invalidation.caches) checkCacheName(cache);
    for (const key of keys) checkText(key, 'key');
    for (const tag of invalidation.tags) checkText(tag, 'tag');
    if (validator !== undefined) return runtime.complete(() => validator.source.invalidate(invalidation));
    log.append({ from: log.position, to: log.position + 1, change: toChange(invalidation) });
  }
}
