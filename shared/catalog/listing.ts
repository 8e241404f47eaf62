import { LRUCache } from 'lru-cache';
import { type Cache, type Read, type ReadOptions, type Tier, worstTier } from '../cache/cache.ts';
import type { Caches } from '../cache/caches.ts';
import type { Expiry } from '../cache/options.ts';
import type { Database } from '../postgres/database.ts';
import { isId } from '../runtime/ids.ts';
import { createSigner, type Signer } from '../runtime/signer.ts';
import { allSoon, andThen, type Soon } from '../runtime/soon.ts';
import { type Categories, LISTING_TAG } from './categories.ts';
import { countFitting, listBody, MAY_FIT, type ProductDocument } from './product-document.ts';
import { readSoon } from './read-soon.ts';

export type Listed = { outcome: 'listed'; body: string | Bytes; tier: Tier } | { outcome: 'bad_cursor' | 'too_large' };

type Bytes = Uint8Array<ArrayBuffer>;

const FINISHED_BYTES = 2_000_000;
const SIGNATURE_LENGTH = 16;
const signed = (category: string, lastId: string): string => `list cursor ${lastId}/${category}`;

interface Parts {
  database: Database;
  caches: Caches;
  expiry: Expiry;
  secrets: string[];
  products: Cache<ProductDocument>;
  categories: Categories;
}

const MAX_MERGED = 2000;
const UNDER_CATEGORY = `category || ' > ' >= page.category || ' > ' and category || ' > ' < page.category || ' >!'`;

// A page of any limit is cut from one run of ids, which has one more than the largest to show whether it is the last.
// A category's run is merged from those of the categories under it, so its cost does not grow with depth. Where those
// are very many, so are their products, and it is quicker to pick them from the run of all.
const RUNS_OF_IDS = `
  select run.* from unnest($1::text[], $2::text[]) with ordinality as page (after, category, rank), lateral (
    select array(
      select left(path, -3) from (
        select distinct category || ' > ' as path from breakwater.category_counts
        where page.category <> '' and ${UNDER_CATEGORY} order by 1 limit ${MAX_MERGED + 1}
      ) found
    ) as paths offset 0
  ) branch, lateral (
    select coalesce(json_agg(id order by id), '[]') as ids, count(*) filter (where may_fit)::integer as "mostThatFit"
    from (
      select id, ${MAY_FIT} as may_fit from (
        (select id, size_kb from breakwater.products
         where page.category = '' and status = 'active' and id > page.after order by id limit 101)
        union all
        (select id, size_kb from breakwater.products
         where cardinality(branch.paths) > ${MAX_MERGED} and status = 'active' and id > page.after and ${UNDER_CATEGORY}
         order by id limit 101)
        union all
        (select shelf.* from unnest(branch.paths) path, lateral (
           select id, size_kb from breakwater.products
           where status = 'active' and category = path and id > page.after order by category, id limit 101
         ) shelf where cardinality(branch.paths) <= ${MAX_MERGED} order by id limit 101)
      ) listed
    ) sized
  ) run order by rank`;

interface Run {
  ids: string[];
  mostThatFit: number;
}

/** Public lists. A cached page holds ids only, so a product is kept once and its edits leave the page alone. */
export class Listing {
  readonly #pages: Cache<Run>;
  readonly #products: Cache<ProductDocument>;
  readonly #categories: Categories;
  /** A cursor names a cache key. Only those that were handed out are taken, so no caller can invent keys. */
  readonly #signer: Signer;
  /** Pages as they are sent. One is good for as long as the caches give the very values that it was made of. */
  readonly #finished = new LRUCache<string, { run: Run; reads: Read<ProductDocument>[]; body: Bytes }>({
    maxSize: FINISHED_BYTES,
    sizeCalculation: ({ body }, key) => body.length + key.length,
  });

  constructor({ database, caches, expiry, secrets, products, categories }: Parts) {
    this.#products = products;
    this.#categories = categories;
    this.#signer = createSigner(secrets, 'hex', SIGNATURE_LENGTH);
    // A key is "<the id to start after>/<category>".
    this.#pages = caches.define({
      name: 'catalog.pages',
      async load(keys) {
        const afters = keys.map((key) => key.slice(0, key.indexOf('/')));
        const categories = keys.map((key) => key.slice(key.indexOf('/') + 1));
        const rows = await database.query<Run>(RUNS_OF_IDS, [afters, categories]);
        return new Map(rows.map((run, index) => [keys[index] as string, run]));
      },
      tags: () => [LISTING_TAG],
      expiry,
    });
  }

  /** `category` is normalized, and '' for all products. `cursor` is '' for the first page. */
  page(category: string, cursor: string, limit: number, options: ReadOptions): Soon<Listed> {
    const [signature, after] = [cursor.slice(0, SIGNATURE_LENGTH), cursor.slice(SIGNATURE_LENGTH)];
    const isOurs = (): boolean => isId(after) && this.#signer.verify(signed(category, after), signature);
    if (cursor && !isOurs()) return { outcome: 'bad_cursor' };
    if (category === '') return this.#pageAfter(after, category, limit, options);
    return andThen(this.#categories.pageWith(category, options), ({ value, tier }) =>
      value.paths.has(category)
        ? this.#pageAfter(after, category, limit, options)
        : { outcome: 'listed', body: listBody([], null), tier },
    );
  }

  #pageAfter(after: string, category: string, limit: number, options: ReadOptions): Soon<Listed> {
    const key = `${after}/${category}`;
    return andThen(readSoon(this.#pages, key, options), (read) => {
      const run = read.value as Run;
      const kept = this.#finished.get(`${limit} ${key}`);
      const last = kept?.run === run ? kept : undefined;
      const ids = run.ids.slice(0, Math.min(limit, run.mostThatFit));
      const peeked = options.skipMemory ? [] : this.#products.peekMany(ids, last?.reads);
      const reading = ids.map((id, at) => peeked[at] ?? this.#products.read(id, options));
      return andThen(allSoon(reading), (reads) => {
        const isSame = last && reads.every(({ value }, at) => value === last.reads[at]?.value);
        const body = isSame ? last.body : this.#render(run, reads, category);
        if (isSame) last.reads = reads;
        else this.#finished.set(`${limit} ${key}`, { run, reads, body });
        return { outcome: 'listed', body, tier: worstTier([read, ...reads.filter(({ tier }) => tier !== read.tier)]) };
      });
    });
  }

  #render({ ids }: Run, reads: Read<ProductDocument>[], category: string): Bytes {
    const documents = reads.map(({ value }) => value);
    const count = countFitting(documents);
    const lastId = ids[count - 1] as string;
    const nextCursor = count < ids.length ? this.#signer.sign(signed(category, lastId)) + lastId : null;
    const listed = documents.slice(0, count).filter((document) => document !== undefined);
    return new TextEncoder().encode(listBody(listed, nextCursor));
  }
}
