import { within } from '../runtime/time.ts';
import type { Stores } from '../stores.ts';
import { type BloomProgress, buildBloom } from './bloom.ts';
import type { Cache } from './cache.ts';
import { CacheSet } from './cache-set.ts';
import { HotKeys, type NamedKey } from './hot-keys.ts';
import { markerOf } from './outbox/marker.ts';
import { OutboxSource } from './outbox/outbox-source.ts';
import type { StateReader } from './state.ts';
import type { Validator } from './validator.ts';

const KEYS_PER_WARMING = 1000;
const ASK_FOR_FILTER_EVERY_MS = 60_000;
// About 5 s of CPU, of the 30 s that Workers gives a scheduled run.
const BLOOM_KEYS_PER_RUN = 250_000;

/** The scheduled jobs that a cache can have work for. */
export type Upkeep = 'warmHotKeys' | 'rebuildBloom';

/** An instance's caches, kept fresh by PostgreSQL's outbox. */
export class Caches extends CacheSet {
  readonly hotKeys: HotKeys;
  readonly #states: StateReader;
  readonly #source: OutboxSource;
  readonly #database: Stores['database'];

  constructor(stores: Stores, onDue: (job: Upkeep) => void = () => {}) {
    const { runtime, redis, database } = stores;
    const source = (states: StateReader): OutboxSource =>
      new OutboxSource(states, database, () => onDue('rebuildBloom'));
    super(runtime, { redis, addressId: database.addressId, source });
    const validator = this.core.validator as Validator;
    this.#database = database;
    this.#states = validator.states;
    this.#source = validator.source as OutboxSource;
    this.hotKeys = new HotKeys(stores, () => onDue('warmHotKeys'));
    this.core.hotKeys = this.hotKeys;
    let askedAt = 0;
    this.core.onFilterMissed = (): void => {
      if (runtime.now() - askedAt < ASK_FOR_FILTER_EVERY_MS) return;
      askedAt = runtime.now();
      onDue('rebuildBloom');
    };
  }

  /** Call after committing a write to an attached table, to cut its bound from 3 s to 1 s, and to 0 on this instance. */
  settle(): Promise<void> {
    return this.core.runtime.complete(() => this.#source.settle());
  }

  /** As `settle`, for a reply that must not wait for the cache. If the stores are slow or down, the bound stays 3 s. */
  async trySettle(): Promise<void> {
    const { runtime, redis } = this.#states;
    if (redis.guard.shouldAvoid() || this.#database.guard.shouldAvoid()) return;
    const replay = this.#source.replay();
    runtime.defer('replaying a write', replay);
    await within(replay, runtime.settings.timeoutMs / 4, 'A replay').catch(() => {});
  }

  /** Makes every instance drop its trust in every cached value, as is needed after a restore that left no trace. */
  async disown(): Promise<void> {
    await this.#source.outbox.startLineage();
    await this.settle();
  }

  /** How long ago the last complete replay began, or null if Redis knows of none. */
  async replayLagMs(): Promise<number | null> {
    const state = await this.#states.read([], {});
    return state.isOurs
      ? Math.max(0, Math.round(state.sentAt - Math.max(state.replayedAt, markerOf(state)?.startedAt ?? 0)))
      : null;
  }

  replay(): Promise<void> {
    return this.#source.replay();
  }

  pruneOutbox(): Promise<number> {
    return this.#source.outbox.prune();
  }

  /** Warms the hot keys, the pinned keys, those of caches that never expire, and `others`, and says when to do it again. */
  async warm(others: NamedKey[] = []): Promise<{ checked: number; loaded: number; dueInMs: number }> {
    const named = [...others, ...(await this.hotKeys.pinned()), ...(await this.hotKeys.report(1000))];
    const totals = { checked: 0, loaded: 0, dueInMs: Number.POSITIVE_INFINITY };
    await this.#eachCache(async (cache) => {
      const { name, expiry } = cache.policy;
      const listed = expiry.mode === 'never' ? await expiry.keys() : [];
      const keys = [...new Set([...listed, ...named.filter((one) => one.cache === name).map(({ key }) => key)])];
      totals.checked += keys.length;
      for (let at = 0; at < keys.length; at += KEYS_PER_WARMING) {
        totals.loaded += await cache.warm(keys.slice(at, at + KEYS_PER_WARMING));
      }
      totals.dueInMs = Math.min(totals.dueInMs, cache.warmAgainInMs(keys));
    });
    return totals;
  }

  /** Builds the Bloom filters that are missing, a day old or too full. A long build resumes on the next call. */
  async rebuildBlooms(maxKeys = BLOOM_KEYS_PER_RUN): Promise<Record<string, BloomProgress>> {
    const filters: Record<string, BloomProgress> = {};
    const readState = (): ReturnType<StateReader['read']> => this.#states.read([], { fromLeader: true });
    const known = await readState();
    const { epoch } = known.isOurs ? known : await this.replay().then(readState);
    let keysLeft = maxKeys;
    await this.#eachCache(async ({ policy: { name, bloom } }) => {
      if (bloom === undefined) return;
      filters[name] = await buildBloom(this.#states, epoch, name, bloom, keysLeft);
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
