import * as z from 'zod';
import type { Cache, ReadOptions, Tier } from '../cache/cache.ts';
import type { Caches } from '../cache/caches.ts';
import type { Database } from '../postgres/database.ts';
import { Currency } from '../runtime/fields.ts';
import { fingerprint } from '../sales/gate/holder-filter.ts';
import { DayRange } from './days.ts';

const HOUR_MS = 3_600_000;

// An order counts on the day it was placed, less its refunds. One whose every unit was refunded does not count.
const STATISTICS = `
  select (
    select coalesce(json_agg(figures order by period, currency), '[]') from (
      select to_char(created_at at time zone $3, case wanted.unit when 'day' then 'YYYY-MM-DD' else 'YYYY-MM' end) as period,
        currency, count(*), sum(net) as total, round(avg(net)) as average, max(net) as largest, min(net) as smallest
      from breakwater.orders, lateral (select total - refunded_total as net) paid
      where shopper_id = wanted.shopper_id and not rehearsal
        and exists (select from breakwater.order_lines where order_id = orders.id and refunded < quantity)
      group by 1, 2
    ) figures
  ) as periods
  from unnest($1::text[], $2::text[]) with ordinality as wanted (unit, shopper_id, rank) order by rank`;

const By = z.enum(['day', 'month']);

const PeriodFigures = z.object({
  period: z.string().meta({ description: '`2027-03-01` or `2027-03`.' }),
  currency: Currency,
  count: z.int(),
  total: z.int(),
  average: z.int(),
  largest: z.int(),
  smallest: z.int(),
});
type PeriodFigures = z.output<typeof PeriodFigures>;

export const Statistics = z.object({ by: By, timeZone: z.string(), periods: z.array(PeriodFigures) });
type Statistics = z.output<typeof Statistics>;

export const StatisticsQuery = DayRange.safeExtend({ by: By.default('month') });
type StatisticsQuery = z.output<typeof StatisticsQuery>;

/** A shopper's whole history is cached, and a range is cut from it, so no query can add a key. */
export class OrderStatistics {
  readonly #timeZone: string;
  readonly #caches: Caches;
  readonly #histories: Cache<PeriodFigures[]>;

  constructor(database: Database, caches: Caches, timeZone: string) {
    this.#timeZone = timeZone;
    this.#caches = caches;
    // A key is "<time zone> <day or month> <shopper>". With the zone in it, a change of that setting shows at once.
    this.#histories = caches.define({
      name: 'storefront.order-statistics',
      async load(keys) {
        const values = [keys.map((key) => key.split(' ')[1]), keys.map(shopperOf), timeZone];
        const rows = await database.query<{ periods: PeriodFigures[] }>(STATISTICS, values);
        return new Map(rows.map(({ periods }, index) => [keys[index] as string, periods]));
      },
      accepts: (key) => key.startsWith(`${timeZone} `),
      // A tag is copied into the outbox and the invalidation log, where erasure could not reach an id.
      tags: (key) => [`orders:${fingerprint(shopperOf(key))}`],
      expiry: { mode: 'logical', ttlMs: HOUR_MS, staleMs: HOUR_MS },
    });
  }

  /** Gives the periods that overlap the range. It skips memory, which may be a second behind the shopper's order. */
  async read(shopperId: string, query: StatisticsQuery, options?: ReadOptions): Promise<[Statistics, Tier]> {
    const { by, from = '0000', to = '9999-99-99' } = query;
    const key = `${this.#timeZone} ${by} ${shopperId}`;
    // A payment does not wait for the cache, so the reader catches it up.
    await this.#caches.trySettle();
    const { value: history = [], tier } = await this.#histories.read(key, { ...options, skipMemory: true });
    const periods = history.filter(({ period }) => period >= from.slice(0, period.length) && period <= to);
    return [{ by, timeZone: this.#timeZone, periods }, tier];
  }

  erase(shopperId: string): Promise<void> {
    return this.#histories.erase(['day', 'month'].map((by) => `${this.#timeZone} ${by} ${shopperId}`));
  }
}

function shopperOf(key: string): string {
  return key.replace(/^\S+ \S+ /, '');
}
