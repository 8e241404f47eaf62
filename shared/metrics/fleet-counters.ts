import clock from '../redis/clock.lua';
import { Script } from '../redis/script.ts';
import { randomToken } from '../runtime/ids.ts';
import type { Stores } from '../stores.ts';
import addReports from './add-reports.lua';
import { type Counts, STEP_MS, STEPS, type Step } from './steps.ts';
import type { Vitals } from './vitals-schema.ts';

type Added = [nowMs: number, hasMore: 0 | 1, openAtMs: number, sinceMs: number, totals: string, steps: string];
const ADD_REPORTS = new Script<Added>(clock, addReports);

const UNWATCHED_INTERVAL_MS = 30_000;
const WATCH_MS = 15_000;
const WATCHED_SEQUENCE = 1e9;
const MAX_REPORTS_WAITING = 20_000;
const MAX_CALLS_PER_READ = 200;
const REDIS_TRUSTED_MS = 1000;
const BREAKER_REMEMBERED_MS = 10_000;

interface FleetTotals extends NonNullable<Vitals['totals']> {
  /** Oldest first. A count lies in the step in which it was made, however late it was reported. */
  history: Step[];
  /** On any instance that has reported in the last ten seconds. */
  isDatabaseBreakerOpen: boolean;
}

interface Report {
  id: string;
  counts: Counts;
  steps: Record<number, Counts>;
}

/** Each instance appends its counts to a stream, with one command, and whoever wants the totals adds them up. */
export class FleetCounters {
  /** When a reply should next call `flushInBackground`. No timer runs between requests. */
  flushAt = Number.POSITIVE_INFINITY;
  readonly #stores: Stores;
  readonly #intervalMs: number;
  readonly #keys: [totals: string, reports: string];
  #taken: Counts = {};
  /** What has been counted since the last report, by the time of its step. */
  readonly #steps = new Map<number, Counts>();
  /** Sent again under the same id until Redis confirms it, so that an outage neither loses counts nor doubles them. */
  #unconfirmed: Report | undefined;

  constructor(stores: Stores) {
    const key = (kind: string): string => stores.redis.tagged('metrics').key('metrics', kind);
    this.#stores = stores;
    this.#intervalMs = stores.runtime.settings.metricsSeconds * 1000;
    this.#keys = [key('totals'), key('reports')];
    stores.runtime.metrics.onAdd = (name, amount) => this.#place(name, amount);
    this.#pause(this.#intervalMs);
  }

  /** Lambda holds a reply until background work is done, so this calls only a Redis that has just answered. */
  flushInBackground(): void {
    const { runtime, redis } = this.#stores;
    if (redis.guards.some(({ answeredAt }) => runtime.now() - answeredAt < REDIS_TRUSTED_MS))
      runtime.defer('sending counters', this.#report());
  }

  /** Reports, and returns the fleet's totals. With `isWatching`, instances report often for the next 15 s. */
  async flush(isWatching = false): Promise<FleetTotals> {
    await this.#report();
    const args = [isWatching ? WATCH_MS : 0, WATCHED_SEQUENCE, STEPS * STEP_MS];
    for (let calls = 1; ; calls++) {
      const added = await this.#stores.redis.run(ADD_REPORTS, this.#keys, args);
      const [atMs, hasMore, openAtMs, sinceMs, totals, steps] = added;
      if (hasMore && calls < MAX_CALLS_PER_READ) continue;
      const history = Object.entries<Counts>(JSON.parse(steps)).map(([at, counts]) => ({
        atMs: Number(at),
        counts: { ...counts },
      }));
      // Some Lua engines write an empty table as an array.
      return {
        atMs,
        sinceMs,
        history: history.sort((a, b) => a.atMs - b.atMs),
        counts: { ...JSON.parse(totals) },
        isDatabaseBreakerOpen: atMs - openAtMs < BREAKER_REMEMBERED_MS,
      };
    }
  }

  #place(name: string, amount: number): void {
    const now = this.#stores.runtime.now();
    const atMs = now - (now % STEP_MS);
    let step = this.#steps.get(atMs);
    if (step === undefined) {
      for (const earlier of this.#steps.keys()) if (atMs - earlier > STEPS * STEP_MS) this.#steps.delete(earlier);
      step = {};
      this.#steps.set(atMs, step);
    }
    step[name] = (step[name] ?? 0) + amount;
  }

  async #report(): Promise<void> {
    const { redis, database, runtime } = this.#stores;
    this.#pause(UNWATCHED_INTERVAL_MS);
    this.#unconfirmed ??= this.#takeReport();
    const report = this.#unconfirmed;
    const text = JSON.stringify({ ...report, openAt: database.guard.isOpen ? runtime.now() : 0 });
    const [, stream] = this.#keys;
    const id = await redis.command<string>('XADD', [stream, 'MAXLEN', '~', MAX_REPORTS_WAITING, '*', 'report', text]);
    if (this.#unconfirmed === report) this.#unconfirmed = undefined;
    // See add-reports.lua.
    if (Number(id.split('-')[1]) >= WATCHED_SEQUENCE) this.#pause(this.#intervalMs);
  }

  #takeReport(): Report {
    const earlier = this.#taken;
    this.#taken = { ...this.#stores.runtime.metrics.counts };
    const growth = Object.entries(this.#taken).map(([name, count]) => [name, count - (earlier[name] ?? 0)] as const);
    const steps = Object.fromEntries(this.#steps);
    this.#steps.clear();
    return { id: randomToken(), steps, counts: Object.fromEntries(growth.filter(([, amount]) => amount > 0)) };
  }

  #pause(waitMs: number): void {
    if (this.#intervalMs > 0) this.flushAt = this.#stores.runtime.now() + Math.max(waitMs, this.#intervalMs);
  }
}
