import type { ReadOptions } from '../cache/cache.ts';
import type { Shared, Tier } from '../redis/fleet-value.ts';
import type { FleetValues } from '../redis/fleet-values.ts';
import { ignoreOutage } from '../runtime/fault.ts';
import { type PageRequest, toPage } from '../runtime/pages.ts';
import { andThen, type Soon } from '../runtime/soon.ts';
import { recentCopies, type SaleContext, salesKey } from './gate/sale-context.ts';
import { cursorOf, isAfter, type SaleRecord, summaryOf } from './sale-records.ts';

/** Every page is cut from one of these copies of the latest sales, so no cursor or limit costs a statement. */
const LATEST_SIZES = [101, 1000, 5000];
const MAX_SALES_OF_PRODUCT = 100;
const MAX_PRODUCTS = 5000;

const VISIBLE = 'not rehearsal and (visible_at is null or visible_at <= now())';

const LATEST = `
  select breakwater.sale_json(sale, with_items => false) as item
  from (select * from breakwater.sales where ${VISIBLE} order by starts_at desc, id desc limit $1) sale`;

const OF_PRODUCT = `
  select breakwater.sale_json(sale, product => $1) as item from (
    select * from breakwater.sales
    where ${VISIBLE} and id in (select sale_id from breakwater.sale_items where product_id = $1)
    order by starts_at desc, id desc limit ${MAX_SALES_OF_PRODUCT}) sale`;

const PRODUCTS = `
  select distinct product_id as item from breakwater.sale_items where product_id is not null limit ${MAX_PRODUCTS + 1}`;

const OPEN = `
  select array(
      select breakwater.sale_json(sale, most_due => 1000) from breakwater.sales sale
      where not rehearsal and ends_at > now() and (starts_at <= now() or queue is not null) order by starts_at desc limit 100
    ) as sales, (
      select ceil(1000 * extract(epoch from least(min(starts_at) - now(), '30 minutes'))) from breakwater.sales where starts_at > now()
    ) as quiet_ms`;

export interface ListRequest extends PageRequest {
  productId?: string;
}

export interface Listed {
  /** Of a `Page<ListedSale>`. */
  json: string;
  tier: Tier;
}

/** The public lists of sales, the latest start first, from copies about a second old. */
export class SaleLists {
  readonly #context: SaleContext;
  readonly #latest: FleetValues<SaleRecord[]>;
  readonly #ofProduct: FleetValues<SaleRecord[]>;
  /** The products that are in any sale. Most product pages need no more. */
  readonly #products: FleetValues<string[]>;
  /** By copy, the page last cut from it. That changes only with the clock, so the readers of one millisecond share it. */
  readonly #rendered = new WeakMap<SaleRecord[], PageRequest & { ageMs: number; json: string }>();

  constructor(context: SaleContext) {
    const itemsOf = async <Item>(sql: string, values: unknown[]): Promise<Item[]> =>
      (await context.database.query<{ item: Item }>(sql, values)).map(({ item }) => item);
    this.#context = context;
    this.#latest = recentCopies(context, 'latest', (size) => itemsOf(LATEST, [size]));
    this.#ofProduct = recentCopies(context, 'of-product', (id) => itemsOf(OF_PRODUCT, [id]));
    this.#products = recentCopies(context, 'products', () => itemsOf(PRODUCTS, []));
  }

  list(request: ListRequest, meter?: ReadOptions['meter']): Soon<Listed> {
    const { productId, cursor, limit } = request;
    const reading = productId === undefined ? this.#readLatest(cursor, limit) : this.#readOfProduct(productId, meter);
    return andThen(reading, (copy) => ({ json: this.#render(copy, request), tier: copy.tier }));
  }

  #render({ value, ageMs }: Shared<SaleRecord[]>, { productId, cursor, limit }: ListRequest): string {
    const last = this.#rendered.get(value);
    if (last?.ageMs === ageMs && last.limit === limit && last.cursor === cursor) return last.json;
    const rows = pageIn(value, cursor, limit).map((sale) => {
      const summary = summaryOf(sale, new Date(Date.parse(sale.serverTime) + ageMs).toISOString());
      return { item: productId === undefined ? summary : { ...summary, items: sale.items }, cursor: cursorOf(sale) };
    });
    const json = JSON.stringify(toPage(rows, limit));
    this.#rendered.set(value, { ageMs, limit, cursor, json });
    return json;
  }

  /** Those that have begun or have a queue, and have not ended. Redis remembers "none", so that PostgreSQL may sleep. */
  async open(): Promise<SaleRecord[]> {
    if ((await this.#onQuietMark('GET')) === 'none') return [];
    await this.#onQuietMark('SET', 'asking', 'PX', 30_000);
    const { sales, quiet_ms } = await this.#context.database.one<{ sales: SaleRecord[]; quiet_ms: string }>(OPEN);
    // XX, because a sale that was made meanwhile has deleted the mark.
    if (sales.length === 0) await this.#onQuietMark('SET', 'none', 'XX', 'PX', quiet_ms);
    return sales;
  }

  /** Drops what a change to a sale of these products outdates. */
  async forget(productIds: string[]): Promise<void> {
    const sizes = LATEST_SIZES.map(String);
    await Promise.all([
      this.#latest.forget(sizes),
      this.#products.forget(['all']),
      this.#ofProduct.forget(productIds),
      this.#onQuietMark('DEL'),
    ]);
  }

  #onQuietMark(command: string, ...values: (string | number)[]): Promise<unknown> {
    const key = salesKey(this.#context, 'open', 'all');
    return this.#context.redis
      .optional()
      .command(command, [key, ...values])
      .catch(ignoreOutage);
  }

  #readLatest(cursor: string | undefined, limit: number, step = 0): Soon<Shared<SaleRecord[]>> {
    const size = String(LATEST_SIZES[step]);
    return andThen(this.#latest.peek(size) ?? this.#latest.read(size), (copy) => {
      const isCutShort = copy.value.length === LATEST_SIZES[step] && pageIn(copy.value, cursor, limit).length <= limit;
      return isCutShort && step + 1 < LATEST_SIZES.length ? this.#readLatest(cursor, limit, step + 1) : copy;
    });
  }

  async #readOfProduct(productId: string, meter?: ReadOptions['meter']): Promise<Shared<SaleRecord[]>> {
    const products = await this.#products.read('all');
    if (products.value.length <= MAX_PRODUCTS && !products.value.includes(productId)) return { ...products, value: [] };
    const copy = await this.#ofProduct.read(productId, () => meter?.admit());
    if (copy.tier === 'database') meter?.charge(1);
    return copy;
  }
}

/** With one more than the limit, if there is a next page. */
function pageIn(sales: SaleRecord[], cursor: string | undefined, limit: number): SaleRecord[] {
  const start = cursor === undefined ? 0 : sales.findIndex(isAfter(cursor));
  return start < 0 ? [] : sales.slice(start, start + limit + 1);
}
