import { LRUCache } from 'lru-cache';
import { isOutage } from '../runtime/fault.ts';
import { sleep } from '../runtime/time.ts';
import type { SaleContext } from './sale-context.ts';
import { MAX_AGE_MS } from './snapshot.ts';

const POLL_MS = 50;
const PATIENCE_MS = 1000;
const LOCK_MS = 500;
const MAX_CHARACTERS = 2 ** 23;

export type Tier = 'memory' | 'redis' | 'database' | 'stale';

export interface Recent<Value> {
  value: Value;
  ageMs: number;
  tier: Tier;
}

interface Copy<Value> {
  value: Value;
  characters: number;
  tier: Tier;
  /** On this instance's clock, as is `until`. */
  loadedAt: number;
  until: number;
}

/**
 * Copies about a second old, of lists that change too often to be invalidated. However many read one, it costs each
 * instance one Redis command a second, and the whole fleet one statement.
 */
export class RecentCopies<Value> {
  readonly #context: SaleContext;
  readonly #kind: string;
  readonly #load: (id: string) => Promise<Value>;
  readonly #fetching = new Map<string, Promise<Copy<Value>>>();
  readonly #copies = new LRUCache<string, Copy<Value>>({
    max: 1000,
    maxSize: MAX_CHARACTERS,
    sizeCalculation: ({ characters }) => characters,
  });

  constructor(context: SaleContext, kind: string, load: (id: string) => Promise<Value>) {
    this.#context = context;
    this.#kind = kind;
    this.#load = load;
  }

  /** `beforeFetch` runs if memory cannot answer, and may throw to refuse this reader. */
  async read(id: string, beforeFetch?: () => void): Promise<Recent<Value>> {
    const { runtime } = this.#context;
    const kept = this.#copies.get(id);
    const ageMs = runtime.now() - (kept?.loadedAt ?? 0);
    if (kept !== undefined && ageMs >= 0 && runtime.now() < kept.until) {
      return { value: kept.value, ageMs, tier: kept.tier === 'stale' ? 'stale' : 'memory' };
    }
    beforeFetch?.();
    const fetching = this.#fetching.get(id) ?? runtime.share(this.#keep(id));
    this.#fetching.set(id, fetching);
    const copy = await runtime.join(fetching, PATIENCE_MS + 4 * runtime.settings.timeoutMs, 'The list of sales');
    return { value: copy.value, ageMs: runtime.now() - copy.loadedAt, tier: copy.tier };
  }

  /** Drops these from memory, and gives their keys in Redis for the caller to delete. */
  forget(ids: string[]): string[] {
    for (const id of ids) this.#copies.delete(id);
    return ids.flatMap((id) => this.#keysOf(id));
  }

  async #keep(id: string): Promise<Copy<Value>> {
    let copy: Copy<Value>;
    try {
      copy = await this.#fetch(id);
    } catch (error) {
      const last = this.#copies.get(id);
      if (!isOutage(error) || last === undefined) throw error;
      copy = { ...last, tier: 'stale', until: this.#context.runtime.now() + MAX_AGE_MS };
    } finally {
      this.#fetching.delete(id);
    }
    this.#copies.set(id, copy);
    return copy;
  }

  async #fetch(id: string): Promise<Copy<Value>> {
    const { runtime, redis, clock } = this.#context;
    const [key, lock] = this.#keysOf(id);
    for (const giveUpAt = runtime.now() + PATIENCE_MS; runtime.now() < giveUpAt; await sleep(POLL_MS)) {
      const json = await redis.command<string | null>('GET', [key]);
      if (json) {
        const { value, askedAt }: { value: Value; askedAt: number } = JSON.parse(json);
        const loadedAt = runtime.now() - Math.min(Math.max(clock.estimateAt(runtime.now()) - askedAt, 0), MAX_AGE_MS);
        return { value, characters: json.length, tier: 'redis', loadedAt, until: loadedAt + MAX_AGE_MS };
      }
      if (json === undefined || (await redis.command('SET', [lock, 1, 'NX', 'PX', LOCK_MS])) !== null) break;
    }
    const askedAt = runtime.now();
    const value = await this.#load(id);
    const json = JSON.stringify({ value, askedAt: clock.estimateAt(askedAt) });
    const [loadedAt, until] = [runtime.now(), askedAt + MAX_AGE_MS];
    if (loadedAt < until) await redis.command('SET', [key, json, 'PX', until - loadedAt]);
    return { value, characters: json.length, tier: 'database', loadedAt, until };
  }

  #keysOf(id: string): [copy: string, lock: string] {
    const { redis } = this.#context;
    return [redis.key(this.#kind, id), redis.key(`${this.#kind}-lock`, id)];
  }
}
