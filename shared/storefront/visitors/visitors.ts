import * as z from 'zod';
import { Script } from '../../redis/script.ts';
import { Batcher } from '../../runtime/batcher.ts';
import { Id, Name } from '../../runtime/fields.ts';
import type { Stores } from '../../stores.ts';
import { addDays, Day, DayRange, daysBetween, daysIn } from '../days.ts';
import { STOREFRONT_SETTINGS } from '../settings.ts';
import count from './count.lua';
import record from './record.lua';

export const MAX_VISITS_PER_CALL = 1000;
// A script may be given 4,000 values: three for each log, and two for each visit.
const LOGS_PER_SCRIPT = 600;

const RECORD = new Script<null>(record);
const COUNT = new Script<[union: number, ...days: number[]]>(count);

export const Visit = z.strictObject({
  visitorId: Name.meta({ description: 'Any text that stays the same for one visitor. It is not stored.' }),
  productId: Id.optional().meta({ description: 'The visit counts for this product as well as for the site.' }),
});
type Visit = z.output<typeof Visit>;

export const VisitorQuery = DayRange.safeExtend({
  productId: Id.optional(),
  daily: z.stringbool().optional().meta({ description: 'Also count each day by itself.' }),
});
type VisitorQuery = z.output<typeof VisitorQuery>;

export const VisitorCount = z.object({
  from: Day,
  to: Day,
  timeZone: z.string(),
  visitors: z.int(),
  days: z.array(z.object({ day: Day, visitors: z.int() })).optional(),
});
export type VisitorCount = z.output<typeof VisitorCount>;

export interface OutOfRange {
  outcome: 'day_out_of_range';
  detail: string;
}

type DatedVisit = Visit & { day: string };

/** What to add to one HyperLogLog. */
interface DayLog {
  key: string;
  day: string;
  visitorIds: string[];
}

/** Distinct visitors: a HyperLogLog per day for the site, and one per day and product. They live only in Redis. */
export class Visitors {
  readonly #stores: Stores;
  readonly #dayOf: (timeMs: number) => string;
  readonly #keptDays: number;
  readonly #writes: Batcher<DatedVisit, void>;

  constructor(stores: Stores) {
    this.#stores = stores;
    this.#dayOf = daysIn(stores.runtime.settings.timeZone);
    this.#keptDays = stores.runtime.settings.of(STOREFRONT_SETTINGS).visitorDays;
    this.#writes = new Batcher(stores.runtime, {
      what: 'Counting visitors',
      run: (visits) => this.#write(visits),
      maxBatchSize: MAX_VISITS_PER_CALL,
      maxRunning: 2,
      maxPending: 50 * MAX_VISITS_PER_CALL,
      timeoutMs: 2 * stores.runtime.settings.timeoutMs,
    });
  }

  /**
   * Concurrent visits share one Redis call. If one of these is out of range, none is recorded.
   * The caller makes sure that the products exist.
   */
  async record(visits: (Visit & { at?: string })[]): Promise<{ outcome: 'done' } | OutOfRange> {
    const today = this.#today();
    const dated = visits.map((visit) => ({ ...visit, day: visit.at ? this.#dayOf(Date.parse(visit.at)) : today }));
    const days = dated.map(({ day }) => day);
    const refusal = this.#outOfRange(today, days);
    if (refusal !== undefined) return refusal;
    await Promise.all(dated.map((visit) => this.#writes.add(visit)));
    return { outcome: 'done' };
  }

  /** Someone who came on several days of the range counts once. Both ends are included. */
  async count(query: VisitorQuery): Promise<{ outcome: 'done'; count: VisitorCount } | OutOfRange> {
    const today = this.#today();
    const { to = today, from = to, productId, daily } = query;
    const refusal = this.#outOfRange(today, [from, to]);
    if (refusal !== undefined) return refusal;
    const range = Array.from({ length: daysBetween(from, to) + 1 }, (_, index) => addDays(from, index));
    const keys = range.map((day) => this.#keyOf(day, productId));
    const [visitors, ...each] = await this.#stores.redis.runWithResend(COUNT, keys, [daily ? 'daily' : 'union']);
    const days = daily ? range.map((day, index) => ({ day, visitors: each[index] ?? 0 })) : undefined;
    return { outcome: 'done', count: { from, to, timeZone: this.#stores.runtime.settings.timeZone, visitors, days } };
  }

  async #write(visits: DatedVisit[]): Promise<never[]> {
    const logs = new Map<string, DayLog>();
    const logOf = (day: string, productId?: string): string[] => {
      const name = day + (productId ?? '');
      const log = logs.get(name) ?? { key: this.#keyOf(day, productId), day, visitorIds: [] };
      logs.set(name, log);
      return log.visitorIds;
    };
    for (const { day, productId, visitorId } of visits) {
      logOf(day).push(visitorId);
      if (productId !== undefined) logOf(day, productId).push(visitorId);
    }
    const writes = this.#stores.redis
      .bySlot([...logs.values()], ({ key }) => key)
      .map(async (all) => {
        for (let at = 0; at < all.length; at += LOGS_PER_SCRIPT) await this.#addTo(all.slice(at, at + LOGS_PER_SCRIPT));
      });
    await Promise.all(writes);
    return [];
  }

  async #addTo(logs: DayLog[]): Promise<void> {
    const today = this.#today();
    const args = logs.flatMap(({ day, visitorIds }) => {
      // The spare day covers a change of clocks.
      const lifeSeconds = (this.#keptDays + 1 - daysBetween(day, today)) * 86_400;
      return [lifeSeconds, visitorIds.length, ...visitorIds];
    });
    const keys = logs.map(({ key }) => key);
    await this.#stores.redis.runWithResend(RECORD, keys, args);
  }

  #outOfRange(today: string, days: string[]): OutOfRange | undefined {
    const oldest = addDays(today, 1 - this.#keptDays);
    const stray = days.find((day) => day < oldest || day > today);
    if (stray === undefined) return undefined;
    return { outcome: 'day_out_of_range', detail: `${stray} is not among the days kept, ${oldest} to ${today}.` };
  }

  #today(): string {
    return this.#dayOf(this.#stores.runtime.now());
  }

  #keyOf(day: string, productId?: string): string {
    const ids = productId === undefined ? [] : [productId];
    return this.#stores.redis.tagged('visitors', ...ids).key('storefront', 'visitors', day, ...ids);
  }
}
