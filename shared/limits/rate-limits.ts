import type { Ratelimit } from '@upstash/ratelimit';
import { ignoreOutage } from '../runtime/fault.ts';
import { lru } from '../runtime/lru.ts';
import type { Soon } from '../runtime/soon.ts';
import type { Stores } from '../stores.ts';

const MINUTE_MS = 60_000;
const CALLERS_REMEMBERED = 20_000;
// The large limits are reported in lots of this share of the limit, so that most requests cost no command.
const LOTS_PER_LIMIT = 200;

/** A shopper's writes, anyone's costly reads, and the writes of all the callers at an address who have no token. */
export type LimitKind = 'writes' | 'reads' | 'address-writes';

/** Where a shopper's writes of the present minute are counted. */
export interface WriteCounter {
  key: string;
  limit: number;
}

/** Limits for callers without a key. They guard what costs, and let a caller pass when Redis is down. */
export class RateLimits {
  readonly perMinute: Record<LimitKind, number>;
  readonly #stores: Stores;
  /** By kind and caller, as is the next. The library's own memory of refusals has no bound. */
  readonly #spentUntil = lru<number>(CALLERS_REMEMBERED);
  readonly #unreported = lru<number>(CALLERS_REMEMBERED);
  /** By shopper, the minute of their first write here, until a second reports it. */
  readonly #firstWrites = lru<number>(CALLERS_REMEMBERED);
  readonly #limiters: Partial<Record<LimitKind, Ratelimit>> = {};

  constructor(stores: Stores) {
    const { costlyReadsPerMinute, writesPerMinute, addressWritesPerMinute } = stores.runtime.settings;
    this.#stores = stores;
    this.perMinute = { reads: costlyReadsPerMinute, writes: writesPerMinute, 'address-writes': addressWritesPerMinute };
  }

  /** How long the caller has to wait, as far as this instance knows: 0 for not at all. It does no I/O. */
  waitMs(kind: LimitKind, caller: string): number {
    return Math.max(0, (this.#spentUntil.get(`${kind} ${caller}`) ?? 0) - this.#stores.runtime.now());
  }

  /** For a write whose own script counts it, under the same key, so that the two take one call. */
  writeCounter(caller: string): WriteCounter {
    return { key: this.#keyOf('writes', caller, this.#minute()), limit: this.perMinute.writes };
  }

  /**
   * Counts any other write. False if it is over the limit. Most of a crowd writes once, so a shopper's first write on
   * an instance passes at once, and is counted along with their second.
   */
  countWrite(caller: string): Soon<boolean> {
    const [first, minute] = [this.#firstWrites.get(caller), this.#minute()];
    this.#firstWrites.set(caller, first === undefined ? minute : 0);
    return first === undefined || this.#count('writes', caller, first === minute ? 2 : 1);
  }

  noteWritesSpent(caller: string): void {
    this.#noteSpent('writes', caller, this.#minute());
  }

  /** Counts against one of the large limits, without delaying the reply. */
  charge(kind: Exclude<LimitKind, 'writes'>, caller: string, count: number): void {
    const owed = (this.#unreported.get(`${kind} ${caller}`) ?? 0) + count;
    const isDue = owed >= Math.max(1, this.perMinute[kind] / LOTS_PER_LIMIT);
    this.#unreported.set(`${kind} ${caller}`, isDue ? 0 : owed);
    if (isDue) this.#stores.runtime.defer('rate limiting', this.#count(kind, caller, Math.round(owed)));
  }

  #minute(): number {
    return Math.floor(this.#stores.runtime.now() / MINUTE_MS);
  }

  #keyOf(kind: LimitKind, caller: string, minute: number): string {
    return this.#stores.redis.tagged(caller).key('limits', kind, caller, String(minute));
  }

  #noteSpent(kind: LimitKind, caller: string, minute: number): void {
    this.#spentUntil.set(`${kind} ${caller}`, (minute + 1) * MINUTE_MS);
  }

  async #count(kind: LimitKind, caller: string, rate: number): Promise<boolean> {
    this.#limiters[kind] ??= (await import('./limiter.ts')).createLimiter(this.#stores.redis, this.perMinute[kind]);
    const minute = this.#minute();
    const verdict = await this.#limiters[kind].limit(this.#keyOf(kind, caller, minute), { rate }).catch(ignoreOutage);
    if (verdict?.success === false) this.#noteSpent(kind, caller, minute);
    return verdict?.success ?? true;
  }
}
