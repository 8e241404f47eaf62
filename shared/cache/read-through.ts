import { Batcher } from '../runtime/batcher.ts';
import { Fault, ignoreOutage } from '../runtime/fault.ts';
import { sleep } from '../runtime/time.ts';
import type { CacheCore } from './core.ts';
import { Entries, type Found } from './entries.ts';
import { BATCH_LIMITS, type Filled, Loads } from './loads.ts';
import type { MemoryTier } from './memory-tier.ts';
import type { Policy } from './options.ts';
import type { Read, Wanted } from './reads.ts';

const FIRST_WAIT_MS = 10;
const LONGEST_WAIT_MS = 160;

/** Answers a read that memory could not: from Redis, else from the loader. It alone decides what an outage means. */
export class ReadThrough<Value> {
  /** Long enough to outlast the lease of a loader that died, and then load. */
  readonly timeoutMs: number;
  readonly loads: Loads<Value>;
  readonly #core: CacheCore;
  readonly #memory: MemoryTier<Value>;
  /** Undefined for a cache that lives in memory alone. */
  readonly #lookups: Batcher<Wanted, Found> | undefined;

  constructor(core: CacheCore, policy: Policy<Value>, memory: MemoryTier<Value>) {
    const { runtime, validator } = core;
    const entries = validator && new Entries(validator, policy);
    this.timeoutMs = 3 * policy.timeoutMs + 2 * runtime.settings.timeoutMs;
    this.loads = new Loads(core, policy, memory, entries);
    this.#core = core;
    this.#memory = memory;
    this.#lookups =
      entries &&
      new Batcher(runtime, {
        ...BATCH_LIMITS,
        what: `Looking up "${policy.name}"`,
        run: (batch) => entries.lookUp(batch),
        timeoutMs: 3 * runtime.settings.timeoutMs,
      });
  }

  async read(wanted: Wanted<Value>): Promise<Read<Value>> {
    const { runtime } = this.#core;
    const giveUpAt = runtime.now() + this.timeoutMs;
    let asked = wanted;
    let mayLoadAgain = wanted.inline === undefined;

    for (let waitMs = FIRST_WAIT_MS; runtime.now() < giveUpAt; waitMs = Math.min(2 * waitMs, LONGEST_WAIT_MS)) {
      const found = await this.#lookups?.add(asked).catch(ignoreOutage);
      if (!found?.isFresh) return this.#stale(found) ?? this.loads.withoutLease(wanted);
      if (found.stored !== undefined) return this.#hit(found);
      if (this.loads.isNested) return this.loads.withoutLease(wanted);

      const outcome = found.isLeased ? 'leased' : await this.loads.lease(found);
      if (outcome === 'unavailable') return this.loads.withoutLease(wanted);
      if (outcome === 'unknown') return { value: undefined, tier: 'redis' };
      if (typeof outcome === 'object') {
        // One more try gets past a lost connection, and gives readers the write that overtook their load.
        const mayRetry: boolean = mayLoadAgain && this.#memory.any(wanted.key)?.value === undefined;
        const filled: Filled<Value> | undefined = await (mayRetry
          ? outcome.load().catch(ignoreOutage)
          : outcome.load());
        if (filled !== undefined && (filled.isStored || !mayLoadAgain))
          return { value: filled.value, tier: 'database' };
        mayLoadAgain = false;
      } else if (outcome !== 'changed') {
        await sleep(waitMs);
      }
      // A replica may not have the entry that the leader has just judged by.
      asked = outcome === 'changed' ? { ...wanted, fromLeader: true } : wanted;
    }
    throw new Fault('overloaded', 'No load of this key finished in time.');
  }

  /** Stale-while-revalidate: an expired value is served, and the one reader that gets its lease reloads it. */
  #hit(found: Found): Read<Value> {
    const { runtime } = this.#core;
    const value = this.#decode(found);
    const isDue = (found.stored?.freshUntil ?? 0) - runtime.now() <= found.wanted.aheadMs;
    if (!isDue || found.isLeased) return { value, tier: 'redis' };
    const refresh = this.loads.refresh(found);
    runtime.defer('refreshing a cached value', refresh);
    return { value, tier: 'redis', refresh };
  }

  /** What Redis has when it cannot be validated. Never an absence, since an old "not found" could be a false one. */
  #stale(found: Found | undefined): Read<Value> | undefined {
    if (found?.stored?.text === undefined) return undefined;
    const value = this.#decode(found);
    return found.stored.freshUntil > this.#core.runtime.now() ? { value, tier: 'stale' } : undefined;
  }

  #decode(found: Found): Value | undefined {
    const { wanted, stored } = found;
    return stored && this.#memory.decode(wanted, stored, this.#core.memory.admits(wanted.name) ? found : undefined);
  }
}
