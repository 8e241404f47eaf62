// The shoppers whom each sale lets in, or bars.
import { call } from '../postgres/calls.ts';
import { BULK, type Database } from '../postgres/database.ts';

const TABLES = { allowlist: 'allowed_shoppers', denylist: 'denied_shoppers' };
export type ShopperList = keyof typeof TABLES;

/** Undefined if there is no such sale. */
type Count = Promise<number | undefined>;

const LISTED = 'sale_id = $1 and ($2::text is null or shopper_id = $2)';

const ALLOW = `
  insert into breakwater.allowed_shoppers (sale_id, shopper_id)
  select id, shopper from breakwater.sales, unnest($2::text[]) shopper where id = $1
  order by shopper on conflict do nothing returning 1`;

export async function addToList(database: Database, list: ShopperList, saleId: string, shopperIds: string[]): Count {
  if (list === 'allowlist') return count(database, ALLOW, [saleId, shopperIds]);
  return (await call<number | null>(database, 'deny_shoppers', [saleId, shopperIds], BULK)) ?? undefined;
}

/** Without a shopper, everyone. */
export function removeFromList(database: Database, list: ShopperList, saleId: string, shopperId?: string): Count {
  return count(database, `delete from breakwater.${TABLES[list]} where ${LISTED} returning 1`, [saleId, shopperId]);
}

export function sizeOfList(database: Database, list: ShopperList, saleId: string, shopperId?: string): Count {
  return count(database, `select from breakwater.${TABLES[list]} where ${LISTED}`, [saleId, shopperId]);
}

async function count(database: Database, rows: string, values: unknown[]): Count {
  const text = `with listed as (${rows}) select (select count(*)::integer from listed) as count from breakwater.sales where id = $1`;
  const [row] = await database.query<{ count: number }>(text, values, BULK);
  return row?.count;
}
