import { type Cache, type Read, type ReadOptions, worstTier } from '../cache/cache.ts';
import type { Caches } from '../cache/caches.ts';
import type { Expiry } from '../cache/options.ts';
import type { Database } from '../postgres/database.ts';
import { LISTING_TAG } from './categories.ts';
import type { Listed } from './listing.ts';
import { countFitting, listBody, MAX_LIST_BYTES, type ProductDocument } from './product-document.ts';

/** The table's own limit. */
const MAX_PRODUCT_KB = 700;
const MAX_BATCH_KB = 7000;

const LARGEST = `select coalesce(max(size_kb), 20) as kb from breakwater.products where status = 'active' and size_kb > 20`;

/** Reads the products that a caller names, in batches that fit in memory however large the products turn out to be. */
export class ProductBatches {
  readonly #products: Cache<ProductDocument>;
  readonly #largestKb: Cache<number>;

  constructor(database: Database, caches: Caches, expiry: Expiry, products: Cache<ProductDocument>) {
    this.#products = products;
    this.#largestKb = caches.define({
      name: 'catalog.largest',
      load: async () => new Map([['kb', (await database.one<{ kb: number }>(LARGEST)).kb]]),
      fallback: () => MAX_PRODUCT_KB,
      tags: () => [LISTING_TAG],
      expiry,
    });
  }

  /** In the order of `ids`, and only as far as their JSON stays within `maxLength`. */
  async read(ids: string[], maxLength: number, options?: ReadOptions): Promise<Read<ProductDocument>[]> {
    const reads: Read<ProductDocument>[] = [];
    let length = 0;
    for (const batch of await this.#split(ids)) {
      for (const read of await this.#products.readMany(batch, options)) {
        length += read.value?.body.length ?? 0;
        if (length > maxLength) return reads;
        reads.push(read);
      }
    }
    return reads;
  }

  /** In the order given, without the unknown. */
  async list(ids: string[], options: ReadOptions): Promise<Listed> {
    const reads = await this.read(ids, MAX_LIST_BYTES, options);
    const documents = reads.map(({ value }) => value).filter((document) => document !== undefined);
    if (reads.length < ids.length || countFitting(documents) < documents.length) return { outcome: 'too_large' };
    return { outcome: 'listed', body: listBody(documents, null), tier: worstTier(reads) };
  }

  /** Those of the ids that are active products. */
  async existing(ids: string[]): Promise<Set<string>> {
    const found = new Set<string>();
    for (const batch of await this.#split(ids)) {
      for (const id of (await this.#products.getMany(batch)).keys()) found.add(id);
    }
    return found;
  }

  /** Ordinary products make one batch. */
  async #split(ids: string[]): Promise<string[][]> {
    if (ids.length * MAX_PRODUCT_KB <= MAX_BATCH_KB) return [ids];
    const size = Math.floor(MAX_BATCH_KB / ((await this.#largestKb.get('kb')) ?? MAX_PRODUCT_KB));
    return Array.from({ length: Math.ceil(ids.length / size) }, (_, at) => ids.slice(at * size, (at + 1) * size));
  }
}
