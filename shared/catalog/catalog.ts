import type { Cache } from '../cache/cache.ts';
import type { Caches } from '../cache/caches.ts';
import type { KeySource } from '../cache/options.ts';
import { BULK, type Database, WRITE } from '../postgres/database.ts';
import { Fault, messageOf } from '../runtime/fault.ts';
import { JobSignal } from '../schedule/job-signal.ts';
import type { Stores } from '../stores.ts';
import { Categories } from './categories.ts';
import { Listing } from './listing.ts';
import { ProductBatches } from './product-batches.ts';
import {
  countFitting,
  DOCUMENT_CODEC,
  listBody,
  MAY_FIT,
  PRODUCT_COLUMNS,
  type ProductDocument,
  type ProductRow,
  toDocument,
} from './product-document.ts';
import { productIdProblem } from './product-ids.ts';
import type { ImportedProduct, ProductInput } from './product-schema.ts';

export interface Saved {
  id: string;
  isNew: boolean;
  document: ProductDocument;
}

type PageRow = ProductRow & { may_fit: true; isLast: boolean };

const FIELDS = 'title, description, status, category, brand, images, currency, variants, attributes';
const INCOMING = FIELDS.replace(/\w+/g, 'excluded.$&');
const STORED = FIELDS.replace(/\w+/g, 'product.$&');
const FROM_JSON = 'jsonb_populate_record(null::breakwater.products, $2)';

const PAGE = `
  select * from (
    select ${PRODUCT_COLUMNS}, ${MAY_FIT} as may_fit, lead(id) over (order by id rows unbounded preceding) is null as "isLast"
    from breakwater.products as product
    where id > $1 and ($3 = '' or strpos(lower(id || ' ' || title collate "default"), lower($3)) > 0) order by id limit $2
  ) page where may_fit order by id`;

const UPSERT = `
  insert into breakwater.products as product (id, ${FIELDS})
  select coalesce($1, breakwater.snowflake()), ${FIELDS} from ${FROM_JSON}
  on conflict (id) do update set (${FIELDS}) = (${INCOMING})
  returning ${PRODUCT_COLUMNS}, xmax = 0 as "isNew"`;

const PRODUCTS_PER_STATEMENT = 5000;
const UPSERT_CHANGED = `
  with saved as (
    insert into breakwater.products as product (id, ${FIELDS})
    select id, ${FIELDS} from jsonb_populate_recordset(null::breakwater.products, $1)
    on conflict (id) do update set (${FIELDS}) = (${INCOMING}) where (${STORED}) is distinct from (${INCOMING})
    returning 1
  ) select count(*)::integer from saved`;

const UPDATE_IF_MATCH = `
  update breakwater.products as product set (${FIELDS}) = (select ${FIELDS} from ${FROM_JSON})
  where id = $1 and $3 && array['*', breakwater.etag(product)]
  returning ${PRODUCT_COLUMNS}, false as "isNew"`;

const DELETE_IF_MATCH = `
  delete from breakwater.products as product where id = $1 and $2 && array['*', breakwater.etag(product)] returning 1`;

/** Products: read through the cache by the public, and straight from the database by admins. */
export class Catalog {
  /** Active products only. */
  readonly products: Cache<ProductDocument>;
  readonly batches: ProductBatches;
  readonly categories: Categories;
  readonly listing: Listing;
  readonly #database: Database;
  readonly #caches: Caches;
  readonly #foldSignal: JobSignal;

  /** `secrets` sign the cursors of public lists. */
  constructor({ database, redis, runtime }: Stores, caches: Caches, secrets: string[]) {
    const expiry = { mode: 'logical', ttlMs: runtime.settings.catalogTtlSeconds * 1000 } as const;
    this.#database = database;
    this.#caches = caches;
    this.#foldSignal = new JobSignal({ runtime, redis }, 'foldCategoryCounts');
    this.products = caches.define({
      name: 'catalog.products',
      load: async (ids) => new Map(await this.#select(`id = any ($1) and status = 'active'`, [ids])),
      accepts: (id) => productIdProblem(id, runtime) === undefined,
      bloom: productIds(database),
      codec: DOCUMENT_CODEC,
      expiry,
    });
    this.categories = new Categories(database, caches, expiry);
    this.batches = new ProductBatches(database, caches, expiry, this.products);
    const { products, categories } = this;
    this.listing = new Listing({ database, caches, expiry, secrets, products, categories });
  }

  async find(id: string): Promise<ProductDocument | undefined> {
    return (await this.#select('id = $1', [id]))[0]?.[1];
  }

  /** The JSON of a page in order of id, drafts included. `search` is a part of the id or the title. */
  async listAll(after: string, limit: number, search = ''): Promise<string> {
    const rows = await this.#database.query<PageRow>(PAGE, [after, limit, search], WRITE);
    const documents = rows.map(({ may_fit, isLast, ...row }) => toDocument(row));
    const count = countFitting(documents);
    const end = rows[count - 1];
    return listBody(documents.slice(0, count), end === undefined || end.isLast ? null : end.id);
  }

  /** PostgreSQL makes the id. */
  async create(product: ProductInput): Promise<Saved> {
    return (await this.#write(UPSERT, [null, JSON.stringify(product)])) as Saved;
  }

  /** `ifMatch` holds ETags or "*". The result is undefined if the product has none of them. */
  save(id: string, product: ProductInput, ifMatch?: string[]): Promise<Saved | undefined> {
    const values = [id, JSON.stringify(product)];
    return ifMatch ? this.#write(UPDATE_IF_MATCH, [...values, ifMatch]) : this.#write(UPSERT, values);
  }

  /** All or nothing. A product that is already as given keeps its version and its place in the cache. */
  async saveMany(products: ImportedProduct[]): Promise<{ changed: number }> {
    // In one order, so that two imports cannot deadlock, and in slices, so that no statement needs much memory.
    const sorted = products.toSorted((a, b) => (a.id < b.id ? -1 : 1));
    const changed = await this.#database
      .transaction(async (query) => {
        let count = 0;
        for (let at = 0; at < sorted.length; at += PRODUCTS_PER_STATEMENT) {
          const slice = JSON.stringify(sorted.slice(at, at + PRODUCTS_PER_STATEMENT));
          const [saved] = await query<{ count: number }>(UPSERT_CHANGED, [slice]);
          count += saved?.count ?? 0;
        }
        return count;
      }, BULK)
      .catch(explainSize);
    if (changed > 0) this.#foldSignal.dueIn();
    await this.#caches.settle();
    return { changed };
  }

  /** Deleting what is not there succeeds, so that it is safe to repeat. */
  async delete(id: string, ifMatch?: string[]): Promise<'deleted' | 'out_of_date'> {
    const rows = await this.#database.query(DELETE_IF_MATCH, [id, ifMatch ?? ['*']], WRITE);
    if (ifMatch !== undefined && rows.length === 0) return 'out_of_date';
    await this.#caches.settle();
    return 'deleted';
  }

  async #write(statement: string, values: unknown[]): Promise<Saved | undefined> {
    const [written] = await this.#database
      .query<ProductRow & { isNew: boolean }>(statement, values, WRITE)
      .catch(explainSize);
    if (written === undefined) return undefined;
    await this.#caches.settle();
    const { isNew, ...row } = written;
    return { id: row.id, isNew, document: toDocument(row) };
  }

  async #select(condition: string, values: unknown[]): Promise<[string, ProductDocument][]> {
    const statement = `select ${PRODUCT_COLUMNS} from breakwater.products as product where ${condition}`;
    return (await this.#database.query<ProductRow>(statement, values)).map((row) => [row.id, toDocument(row)]);
  }
}

/** PostgreSQL spells JSON with spaces and without exponents, so attributes can pass its limit though not the API's. */
function explainSize(error: unknown): never {
  if (!messageOf(error).includes('product_is_under_700_kb')) throw error;
  throw new Fault(
    'invalid_input',
    'A product must be 700 KB at most as PostgreSQL stores it. Make its attributes smaller.',
  );
}

/** Drafts too, so that publishing one needs no new bits. */
function productIds(database: Database): KeySource {
  return {
    async count() {
      return (await database.one<{ count: number }>('select count(*)::integer from breakwater.products', [], BULK))
        .count;
    },
    async page(after, limit) {
      const statement = 'select array(select id from breakwater.products where id > $1 order by id limit $2) as ids';
      return (await database.one<{ ids: string[] }>(statement, [after ?? '', limit], BULK)).ids;
    },
  };
}
