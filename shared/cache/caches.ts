import { Fault } from '../runtime/fault.ts';
import { Pacer } from '../runtime/pacer.ts';
import type { Stores } from '../stores.ts';
import { type BloomProgress, buildBloom } from './bloom.ts';
import { Cache } from './cache.ts';
import { OutboxFreshness } from './freshness/outbox.ts';
import { HotKeys, type NamedKey } from './hot-keys.ts';
import { type CacheOptions, type Codec, type Json, NO_LOADER } from './options.ts';
import { type Warmed, warm } from './warm.ts';

// About 5 s of CPU, of the 30 s that Workers gives a scheduled run.
const BLOOM_KEYS_PER_RUN = 250_000;

/** An instance's caches. They share its memory budget, and PostgreSQL's outbox keeps them fresh. */
export class Caches extends OutboxFreshness {
  override readonly hotKeys: HotKeys;
  readonly all: Cache<unknown>[] = [];

  /** `onDue` hears that a scheduled job has work. */
  constructor(stores: Stores, onDue: (job: 'warmHotKeys' | 'rebuildBloom') => void = () => {}) {
    super(stores, () => onDue('rebuildBloom'));
    this.hotKeys = new HotKeys(stores, () => onDue('warmHotKeys'));
    const onceAMinute = new Pacer({ perSecond: 1 / 60 });
    this.onFilterMissed = (): void => {
      if (onceAMinute.take(stores.runtime.now())) onDue('rebuildBloom');
    };
  }

  /** Readers get what the codec gives back, which by default is what JSON makes of the value. */
  define<Value>(options: CacheOptions<Value> & { codec: Codec<Value> }): Cache<Value>;
  define<Value>(options: CacheOptions<Value>): Cache<Json<Value>>;
  define(options: CacheOptions<unknown>): Cache<unknown> {
    if (this.all.some(({ policy }) => policy.name === options.name)) {
      throw new Fault('invalid_input', `The cache "${options.name}" is already defined.`);
    }
    const cache = new Cache(this, options);
    this.all.push(cache);
    return cache;
  }

  /** This instance's use of its memory budget. */
  get memoryBytes(): number {
    return this.memory.bytes;
  }

  /** Removes the outbox's rows that are over a day old, and returns their number. */
  pruneOutbox(): Promise<number> {
    return this.table.prune();
  }

  /** Warms the hot keys, the pinned keys, those of caches that never expire, and `others`. */
  async warm(others: NamedKey[] = []): Promise<Warmed> {
    const named = [...others, ...(await this.hotKeys.pinned()), ...(await this.hotKeys.report(1000))];
    const totals = { checked: 0, loaded: 0, dueInMs: Number.POSITIVE_INFINITY };
    await this.#eachCache(async (cache) => {
      if (cache.policy.load === NO_LOADER) return;
      const { checked, loaded, dueInMs } = await warm(cache, named);
      totals.checked += checked;
      totals.loaded += loaded;
      totals.dueInMs = Math.min(totals.dueInMs, dueInMs);
    });
    return totals;
  }

  /** Builds the Bloom filters that are missing, a day old or too full. A long build resumes on the next call. */
  async rebuildBlooms(maxKeys = BLOOM_KEYS_PER_RUN): Promise<Record<string, BloomProgress>> {
    const filters: Record<string, BloomProgress> = {};
    const shards = await Promise.all(
      this.shards.map(async (shard) => {
        const known = await shard.readState({ fromLeader: true });
        const { epoch } = known.isOurs ? known : await shard.replay().then(() => shard.readState({ fromLeader: true }));
        return { shard, epoch };
      }),
    );
    let keysLeft = maxKeys;
    await this.#eachCache(async ({ policy: { name, bloom } }) => {
      if (bloom === undefined) return;
      filters[name] = await buildBloom(shards, name, bloom, keysLeft);
      keysLeft -= filters[name].keysAdded;
    });
    return filters;
  }

  /** One cache's failure is thrown only after the others have had their turn. */
  async #eachCache(work: (cache: Cache<unknown>) => Promise<void>): Promise<void> {
    const errors: unknown[] = [];
    for (const cache of this.all) await work(cache).catch((error: unknown) => errors.push(error));
    if (errors.length > 0) throw errors[0];
  }
}
