import { Batcher } from '../runtime/batcher.ts';
import { Fault, ignoreOutage } from '../runtime/fault.ts';
import type { CacheCore } from './core.ts';
import type { Entries, Found, Lease, Stored } from './entries.ts';
import { VALID_MS } from './invalidation-log.ts';
import { Loader } from './loader.ts';
import type { MemoryTier } from './memory-tier.ts';
import type { Policy } from './options.ts';
import { admit, type Read, type Wanted } from './reads.ts';

// With 17 tags to a key at most, no command has over 4,000 arguments.
export const BATCH_LIMITS = { maxBatchSize: 200, maxRunning: 16, gatherMs: 3, maxPending: 10_000 };
const LOAD_LIMITS = { ...BATCH_LIMITS, maxRunning: 4, gatherMs: 0 };

export interface Filled<Value> {
  value: Value | undefined;
  /** False if the key changed during the load, or Redis could not say. */
  isStored: boolean;
}

export type LeaseOutcome<Value> =
  { load(): Promise<Filled<Value>> } | 'changed' | 'unknown' | 'over_budget' | 'unavailable';

/** Loads one cache's keys in batches: under a lease from Redis, or without one while Redis is out of reach. */
export class Loads<Value> {
  readonly #core: CacheCore;
  readonly #policy: Policy<Value>;
  readonly #memory: MemoryTier<Value>;
  readonly #loader: Loader<Value>;
  readonly #leases: Batcher<Found, LeaseOutcome<Value>> | undefined;
  readonly #unleased: Batcher<Wanted<Value>, Read<Value> | Fault>;
  /** By the call of the loader that reads them. */
  readonly #nested = new WeakMap<object, Batcher<Wanted<Value>, Read<Value> | Fault>>();
  readonly #terms: { what: string; timeoutMs: number };

  constructor(core: CacheCore, policy: Policy<Value>, memory: MemoryTier<Value>, entries: Entries | undefined) {
    const { runtime } = core;
    this.#terms = { what: `Loading "${policy.name}"`, timeoutMs: 2 * policy.timeoutMs + runtime.settings.timeoutMs };
    this.#core = core;
    this.#policy = policy;
    this.#memory = memory;
    this.#loader = new Loader(runtime, policy);
    this.#unleased = this.#unleasedBatches();
    if (entries === undefined) return;
    const leased = new Batcher(runtime, {
      ...LOAD_LIMITS,
      ...this.#terms,
      run: (leases: Lease[]) => this.#loadAndFill(entries, leases),
    });
    const run = (batch: Found[]): Promise<LeaseOutcome<Value>[]> => this.#lease(entries, leased, batch);
    this.#leases = new Batcher(runtime, { ...BATCH_LIMITS, ...this.#terms, run });
  }

  /** Whether the cache's own loader is reading. It must not wait for a lease or a batch, which may be its own. */
  get isNested(): boolean {
    return this.#loader.call !== undefined;
  }

  lease(found: Found): Promise<LeaseOutcome<Value>> {
    admit(found.wanted);
    return this.#tryLease(found);
  }

  /** Resolves to whether it was this reader's turn. */
  async refresh(found: Found): Promise<boolean> {
    const outcome = await this.#tryLease(found);
    return typeof outcome === 'object' && Boolean(await outcome.load());
  }

  async withoutLease(wanted: Wanted<Value>): Promise<Read<Value>> {
    admit(wanted);
    if (wanted.inline) return orThrow((await this.#loadUnleased([wanted]))[0]);
    const { call } = this.#loader;
    if (call === undefined) return orThrow(await this.#unleased.add(wanted));
    const batches = this.#nested.get(call) ?? this.#unleasedBatches();
    this.#nested.set(call, batches);
    return orThrow(await batches.add(wanted));
  }

  #unleasedBatches(): Batcher<Wanted<Value>, Read<Value> | Fault> {
    const run = (batch: Wanted<Value>[]): Promise<(Read<Value> | Fault)[]> => this.#loadUnleased(batch);
    return new Batcher(this.#core.runtime, { ...LOAD_LIMITS, ...this.#terms, run });
  }

  async #tryLease(found: Found): Promise<LeaseOutcome<Value>> {
    return (await this.#leases?.add(found).catch(ignoreOutage)) ?? 'unavailable';
  }

  /** The cache's own loads start here, together, so that they share a statement. An inline one runs in its own request. */
  async #lease(
    entries: Entries,
    leased: Batcher<Lease, Filled<Value> | Fault>,
    batch: Found[],
  ): Promise<LeaseOutcome<Value>[]> {
    const distinct = [...new Map(batch.map((found) => [found.wanted.key, found])).values()];
    const granted = await entries.lease(distinct);
    return batch.map((found) => {
      const lease = granted[distinct.indexOf(found)] ?? 'changed';
      if (typeof lease === 'string') return lease;
      if (found.wanted.inline) return { load: async () => orThrow((await this.#loadAndFill(entries, [lease]))[0]) };
      const loading = this.#core.runtime.share(leased.add(lease).then(orThrow));
      return { load: () => this.#core.runtime.join(loading, this.#terms.timeoutMs, this.#terms.what) };
    });
  }

  async #loadAndFill(entries: Entries, leases: Lease[]): Promise<(Filled<Value> | Fault)[]> {
    const { runtime } = this.#core;
    const batch = leases.map(({ found }) => found.wanted as Wanted<Value>);
    const loaded = await this.#loader.load(batch).catch(async (error: unknown) => {
      await entries.fill(leases.map((lease) => [lease, undefined])).catch(() => {});
      throw error;
    });
    const storable = loaded.map((stored) => (stored instanceof Fault ? undefined : stored));
    const accepted = await entries.fill(leases.map((lease, at) => [lease, storable[at]])).catch((error: unknown) => {
      runtime.logFault(error, { during: 'filling the cache' });
      return [];
    });
    return leases.map(({ found: { wanted, version }, lacksFilter }, at) => {
      const [stored, isStored] = [loaded[at] as Stored | Fault, accepted[at] === true];
      if (stored instanceof Fault) return stored;
      if (lacksFilter && stored.text === undefined) this.#core.onFilterMissed?.();
      const origin = isStored ? { version, readAt: runtime.now() } : undefined;
      return { value: this.#memory.decode(wanted, stored, origin), isStored };
    });
  }

  async #loadUnleased(batch: Wanted<Value>[]): Promise<(Read<Value> | Fault)[]> {
    const { runtime, log, budget, validator } = this.#core;
    if (validator !== undefined && !this.isNested) await budget.spend(this.#policy.timeoutMs);
    const origin = { version: log.version, readAt: runtime.now(), validUntil: runtime.now() + VALID_MS };
    return (await this.#loader.load(batch)).map((stored, at) =>
      stored instanceof Fault
        ? stored
        : { value: this.#memory.decode(batch[at] as Wanted, stored, origin), tier: 'database' },
    );
  }
}

function orThrow<T>(result: T | Fault | undefined): T {
  if (result instanceof Fault) throw result;
  return result as T;
}
