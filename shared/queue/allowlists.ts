import { BULK, type Database } from '../postgres/database.ts';

// Each gives one row, with how many it changed, or none if there is no such sale.
const ADD = `
  with sale as (select id from breakwater.sales where id = $1), changed as (
    insert into breakwater.allowed_shoppers (sale_id, shopper_id)
    select sale.id, shopper from sale, unnest($2::text[]) shopper order by shopper on conflict do nothing returning 1)
  select (select count(*)::integer from changed) as count from sale`;

const REMOVE = `
  with changed as (
    delete from breakwater.allowed_shoppers where sale_id = $1 and ($2::text is null or shopper_id = $2) returning 1)
  select (select count(*)::integer from changed) as count from breakwater.sales where id = $1`;

const COUNT = `
  select (select count(*)::integer from breakwater.allowed_shoppers
    where sale_id = $1 and ($2::text is null or shopper_id = $2)) as count
  from breakwater.sales where id = $1`;

/** The shoppers whom a sale with `eligibility.allowlist` lets in. Each call gives a count, or undefined for no sale. */
export class Allowlists {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  add(saleId: string, shopperIds: string[]): Promise<number | undefined> {
    return this.#count(ADD, [saleId, shopperIds]);
  }

  /** Without a shopper, everyone. */
  remove(saleId: string, shopperId?: string): Promise<number | undefined> {
    return this.#count(REMOVE, [saleId, shopperId ?? null]);
  }

  size(saleId: string, shopperId?: string): Promise<number | undefined> {
    return this.#count(COUNT, [saleId, shopperId ?? null]);
  }

  async #count(statement: string, values: unknown[]): Promise<number | undefined> {
    const [row] = await this.#database.query<{ count: number }>(statement, values, BULK);
    return row?.count;
  }
}
