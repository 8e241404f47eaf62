import clock from '../redis/clock.lua';
import { Script } from '../redis/script.ts';
import { randomToken } from '../runtime/ids.ts';
import type { Stores } from '../stores.ts';
import addCounts from './add-counts.lua';

const ADD_COUNTS = new Script<[nowMs: number, waitMs: number, openAtMs: number, totals: string]>(clock, addCounts);

const REDIS_TRUSTED_MS = 1000;
const BREAKER_REMEMBERED_MS = 10_000;

export type Counts = Record<string, number>;

export interface Sample {
  /** On Redis's clock. */
  atMs: number;
  counts: Counts;
}

export interface FleetTotals extends Sample {
  /** On any instance, in the last ten seconds. */
  isDatabaseBreakerOpen: boolean;
}

interface Batch {
  id: string;
  counts: Counts;
}

/** Sums the counters of all instances in Redis. No timer runs between requests, so the requests do the sending. */
export class FleetCounters {
  /** When a reply should next call `flushInBackground`. */
  flushAt = Number.POSITIVE_INFINITY;
  readonly #stores: Stores;
  readonly #intervalMs: number;
  readonly #keys: [totals: string, history: string];
  #taken: Counts = {};
  /** Sent again under the same id until Redis confirms it, so that an outage neither loses counts nor doubles them. */
  #unconfirmed: Batch | undefined;

  constructor(stores: Stores) {
    this.#stores = stores;
    this.#intervalMs = stores.runtime.settings.metricsSeconds * 1000;
    this.#keys = [stores.redis.key('metrics', 'totals'), stores.redis.key('metrics', 'history')];
    this.#pause(this.#intervalMs);
  }

  /** Lambda holds a reply until background work is done, so this calls only a Redis that has just answered. */
  flushInBackground(): void {
    const { runtime, redis } = this.#stores;
    if (runtime.now() - redis.guard.answeredAt < REDIS_TRUSTED_MS) runtime.defer('sending counters', this.flush());
  }

  /** Sends what this instance has counted since the last time, and returns the fleet's totals. */
  async flush(): Promise<FleetTotals> {
    const { redis, database } = this.#stores;
    this.#pause(this.#intervalMs);
    this.#unconfirmed ??= this.#takeBatch();
    const batch = this.#unconfirmed;
    const args = [batch.id, JSON.stringify(batch.counts), this.#intervalMs, Number(database.guard.isOpen)];
    const [atMs, waitMs, openAtMs, totals] = await redis.run(ADD_COUNTS, this.#keys, args);
    if (this.#unconfirmed === batch) this.#unconfirmed = undefined;
    this.#pause(waitMs);
    return { atMs, counts: JSON.parse(totals), isDatabaseBreakerOpen: atMs - openAtMs < BREAKER_REMEMBERED_MS };
  }

  /** The totals as they stood at moments about two seconds apart, oldest first. Five busy minutes are kept. */
  async history(afterMs: number): Promise<Sample[]> {
    type Entry = [id: string, fields: [string, string]];
    const entries = await this.#stores.redis.command<Entry[]>('XRANGE', [this.#keys[1], afterMs + 1, '+']);
    return entries.map(([id, [, totals]]) => ({ atMs: Number.parseInt(id, 10), counts: JSON.parse(totals) }));
  }

  #takeBatch(): Batch {
    const earlier = this.#taken;
    this.#taken = { ...this.#stores.runtime.metrics.counts };
    const growth = Object.entries(this.#taken).map(([name, count]) => [name, count - (earlier[name] ?? 0)] as const);
    return { id: randomToken(), counts: Object.fromEntries(growth.filter(([, amount]) => amount > 0)) };
  }

  #pause(waitMs: number): void {
    if (this.#intervalMs > 0) this.flushAt = this.#stores.runtime.now() + waitMs;
  }
}
