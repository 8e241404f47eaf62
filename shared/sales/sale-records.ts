import type { Database } from '../postgres/database.ts';
import { type Page, type PageRequest, toPage } from '../runtime/pages.ts';
import type { Sale, SaleSummary } from './sale-schema.ts';

/** A sale as the database gives it. Its state follows from the clock. */
export type SaleRecord = Omit<Sale, 'state'>;

type Window = Pick<Sale, 'startsAt' | 'endsAt' | 'paused'>;

export interface SaleSearch extends PageRequest {
  state?: Sale['state'][];
  /** Text in the id or the title, in any case. */
  q?: string;
}

/** A cursor is the last sale's start, in milliseconds, and its id. */
export const SALE_CURSOR = /^(\d{1,15})_([^\0]{1,510})$/;

const READ = 'select breakwater.sale_json(sale) as item from breakwater.sales sale where id = $1';

const search = (after: '<' | '>', order: 'desc' | 'asc'): string => `
  select breakwater.sale_json(sale) as item from (
    select * from breakwater.sales
    where not rehearsal
      and ($1::bigint is null or (starts_at, id) ${after} (to_timestamp($1 / 1000) + $1 % 1000 * interval '1 ms', $2))
      and ($3::text[] is null or case when now() >= ends_at then 'ended' when paused then 'paused'
        when now() < starts_at then 'upcoming' else 'open' end = any ($3))
      and ($4::text is null or strpos(lower(concat_ws(E'\\n', id collate "default", title)), lower($4)) > 0)
    order by starts_at ${order}, id ${order} limit $5) sale`;

/** Times are ISO 8601 in UTC, all of one length, so they compare as text. */
export function stateAt({ startsAt, endsAt, paused }: Window, time: string): Sale['state'] {
  if (time >= endsAt) return 'ended';
  if (paused) return 'paused';
  return time < startsAt ? 'upcoming' : 'open';
}

export function withState(record: SaleRecord): Sale {
  const { id, title, ...rest } = record;
  return { id, title, state: stateAt(record, record.serverTime), ...rest };
}

/** What the public sees of a sale at that time, apart from its items. */
export function summaryOf(sale: SaleRecord, serverTime: string): SaleSummary {
  const { id, title, startsAt, endsAt, currency, limitPerShopper, holdSeconds, extensionSeconds } = sale;
  const { stock, available, held, sold } = sale;
  const terms = { startsAt, endsAt, currency, limitPerShopper, holdSeconds, extensionSeconds };
  return { id, title, state: stateAt(sale, serverTime), serverTime, ...terms, stock, available, held, sold };
}

export function cursorOf({ startsAt, id }: SaleRecord): string {
  return `${Date.parse(startsAt)}_${id}`;
}

/** Tells the sales that come after a cursor in a list. */
export function isAfter(cursor: string): (sale: SaleRecord) => boolean {
  const [, startsAtMs, id = ''] = SALE_CURSOR.exec(cursor) ?? [];
  return (sale) => {
    const laterByMs = Date.parse(sale.startsAt) - Number(startsAtMs);
    return laterByMs < 0 || (laterByMs === 0 && sale.id < id);
  };
}

export async function readSale(database: Database, id: string): Promise<Sale | undefined> {
  const [row] = await database.query<{ item: SaleRecord }>(READ, [id]);
  return row && withState(row.item);
}

/** The latest start first, or the soonest if only upcoming sales are asked for. Rehearsals are never listed. */
export async function searchSales(
  database: Database,
  { cursor = '', limit, state, q }: SaleSearch,
): Promise<Page<Sale>> {
  const sql = state?.join() === 'upcoming' ? search('>', 'asc') : search('<', 'desc');
  const [, startsAtMs, id] = SALE_CURSOR.exec(cursor) ?? [];
  const rows = await database.query<{ item: SaleRecord }>(sql, [startsAtMs, id, state, q, limit + 1]);
  return toPage(
    rows.map(({ item }) => ({ item: withState(item), cursor: cursorOf(item) })),
    limit,
  );
}
