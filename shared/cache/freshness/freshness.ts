import type { Redis } from '../../redis/redis.ts';
import { Pacer } from '../../runtime/pacer.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import { checkInvalidation, type Invalidation, toChange } from '../changes.ts';
import type { HotKeys } from '../hot-keys.ts';
import { InvalidationLog } from '../invalidation-log.ts';
import { type Copy, Memory } from '../memory.ts';
import type { Shard } from './shard.ts';

/** How invalidations reach an instance's caches: through PostgreSQL's outbox, directly through Redis, or locally. */
export abstract class Freshness {
  /** What Redis holds. None for caches that live in memory alone. */
  abstract readonly shards: Shard[];
  readonly runtime: Runtime;
  readonly redis: Redis | undefined;
  readonly memory: Memory;
  /** Spaces out this instance's loads while Redis, which keeps the fleet's budget, is out of reach. */
  readonly loads: Pacer;
  /** Only where a scheduled function can warm them. */
  readonly hotKeys?: HotKeys;
  /** Hears that an absent key has been loaded for want of a Bloom filter. */
  onFilterMissed = (): void => {};

  constructor(runtime: Runtime, redis?: Redis) {
    this.runtime = runtime;
    this.redis = redis;
    this.memory = new Memory(runtime.settings.memoryMb * 2 ** 20);
    this.loads = new Pacer({ perSecond: runtime.settings.instanceLoadsPerSecond });
  }

  /** By name, so the cache need not be defined in this program. Null for `keys` means all of them. */
  invalidate(cache: string, keys: string[] | null): Promise<void> {
    return this.runtime.complete(async () => this.publish(checkInvalidation({ caches: [{ cache, keys }], tags: [] })));
  }

  invalidateTags(tags: string | string[]): Promise<void> {
    return this.runtime.complete(async () => this.publish(checkInvalidation({ caches: [], tags: [tags].flat() })));
  }

  logOf(shard: number): InvalidationLog {
    return (this.shards[shard] as Shard).log;
  }

  /** Whether every invalidation that is due has had its chance to drop this copy. */
  trusts(copy: Copy, now: number): boolean {
    return (this.shards[copy.shard] as Shard).trusts(copy, now);
  }

  /** When it returns, no instance serves what came before as fresh for more than a second, and this one not at all. */
  abstract publish(invalidation: Invalidation): Promise<void>;
}

/** With no other instance to hear from, memory knows of every change at once. */
export class LocalFreshness extends Freshness {
  readonly shards: Shard[] = [];
  readonly #log = new InvalidationLog(this.memory);

  override logOf(): InvalidationLog {
    return this.#log;
  }

  override trusts(copy: Copy): boolean {
    return copy.generation === this.#log.generation;
  }

  async publish(invalidation: Invalidation): Promise<void> {
    this.#log.append({ from: this.#log.position, to: this.#log.position + 1, change: toChange(invalidation) });
  }
}
