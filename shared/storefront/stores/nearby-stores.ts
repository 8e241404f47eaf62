import { type Cache, type Read, type ReadOptions, type Tier, worstTier } from '../../cache/cache.ts';
import type { Caches } from '../../cache/caches.ts';
import { type Database, WRITE } from '../../postgres/database.ts';
import { type Page, type PageRequest, toPage } from '../../runtime/pages.ts';
import type { Stores } from '../../stores.ts';
import { type Circle, GeoIndex, type Point } from './geo-index.ts';
import { StoreDirectory } from './store-directory.ts';

/** A search waits while the index is rebuilt whole, so it has to stay small. */
export const MAX_STORES = 50_000;

const SELECT = 'select id, name, longitude, latitude, details from breakwater.stores';

const UPSERT = `
  insert into breakwater.stores (id, name, longitude, latitude, details)
  select $1, $2, $3, $4, $5
  where exists (select from breakwater.stores where id = $1) or (select count(*) from breakwater.stores) < ${MAX_STORES}
  on conflict (id) do update set name = $2, longitude = $3, latitude = $4, details = $5
  returning xmax = 0 as "isNew"`;

export interface Store extends Point {
  id: string;
  name: string;
  details: unknown;
}

export interface Nearby {
  items: (Store & { distanceMeters: number })[];
  tier: Tier;
}

/** The shop's physical stores: kept in PostgreSQL, found through Redis, and described from the cache. */
export class NearbyStores {
  readonly index: GeoIndex;
  readonly #byId: Cache<Store>;
  readonly #directory: StoreDirectory;
  readonly #database: Database;
  readonly #caches: Caches;

  constructor(stores: Stores, caches: Caches) {
    this.#database = stores.database;
    this.#caches = caches;
    this.index = new GeoIndex(stores, caches);
    this.#directory = new StoreDirectory(stores.database, caches);
    this.#byId = caches.define({
      name: 'storefront.stores',
      async load(ids) {
        const rows = await stores.database.query<Store>(`${SELECT} where id = any ($1)`, [ids]);
        return new Map(rows.map((store) => [store.id, store]));
      },
    });
  }

  async find(id: string, options: ReadOptions = {}): Promise<Read<Store>> {
    const listed = await this.#directory.has(id, options);
    // A stale directory may lack a new store, and must not give a false "not found".
    return listed.value || listed.tier === 'stale'
      ? this.#byId.read(id, options)
      : { value: undefined, tier: listed.tier };
  }

  async search(circle: Circle, limit: number, options?: ReadOptions): Promise<Nearby> {
    const found = await this.index.search(circle, limit, options);
    const ids = found.hits.map(({ id }) => id);
    const reads = await this.#byId.readMany(ids, options);
    const items = found.hits.flatMap(({ distanceMeters }, index) => {
      const store = reads[index]?.value;
      return store === undefined ? [] : [{ ...store, distanceMeters }];
    });
    return { items, tier: worstTier([found, ...reads]) };
  }

  /** From the database, in order of id. */
  async list({ cursor = '', limit }: PageRequest): Promise<Page<Store>> {
    const stores = await this.#database.query<Store>(`${SELECT} where id > $1 order by id limit $2`, [
      cursor,
      limit + 1,
    ]);
    const rows = stores.map((item) => ({ item, cursor: item.id }));
    return toPage(rows, limit);
  }

  async save({ id, name, longitude, latitude, details }: Store): Promise<'created' | 'updated' | 'too_many_stores'> {
    const values = [id, name, longitude, latitude, JSON.stringify(details)];
    const [saved] = await this.#database.query<{ isNew: boolean }>(UPSERT, values, WRITE);
    if (saved === undefined) return 'too_many_stores';
    await this.#caches.settle();
    return saved.isNew ? 'created' : 'updated';
  }

  async delete(id: string): Promise<void> {
    await this.#database.query('delete from breakwater.stores where id = $1', [id], WRITE);
    await this.#caches.settle();
  }
}
