import type { Cache, ReadOptions, Tier } from '../../cache/cache.ts';
import type { Caches } from '../../cache/caches.ts';
import { WRITE } from '../../postgres/database.ts';
import { Script } from '../../redis/script.ts';
import { Fault } from '../../runtime/fault.ts';
import type { Stores } from '../../stores.ts';
import { sharedRepair } from '../repair.ts';
import { replaceSet } from '../staging/staging.ts';
import search from './search.lua';

export const MAX_LATITUDE = 85.05112878;
/** Half of the equator, and so the whole world. */
export const MAX_RADIUS_METERS = 20_040_000;
const NO_STORES = '';
const ANY_CIRCLE: Circle = { longitude: 0, latitude: 0, radiusMeters: 1 };

// A digest of every location. It needs no counter to be kept in step, and it is right after a restore too.
const STAMP = `coalesce(md5(string_agg(concat_ws(' ', id, longitude, latitude), ' ' order by id)), '')`;

export const SEARCH = new Script<[id: string, meters: string][] | null>(search);

export interface Point {
  longitude: number;
  latitude: number;
}

export interface Circle extends Point {
  radiusMeters: number;
}

export interface Hits {
  hits: { id: string; distanceMeters: number }[];
  tier: Tier;
}

/** Redis's index of `breakwater.stores`. A search trusts it only while its stamp is that of the table. */
export class GeoIndex {
  /** Rebuilds the index if it is lost or out of date, and resolves to its stamp. */
  readonly repair: () => Promise<string>;
  readonly #stores: Stores;
  readonly #stamp: Cache<string>;
  readonly #keys: [index: string, stamp: string];

  constructor(stores: Stores, caches: Caches) {
    const { database, runtime } = stores;
    const redis = stores.redis.tagged('stores');
    const key = (kind: string): string => redis.key('storefront', kind);
    this.#stores = { ...stores, redis };
    this.#keys = [key('store-index'), key('store-index-stamp')];
    this.#stamp = caches.define({
      name: 'storefront.store-stamp',
      async load() {
        const { stamp } = await database.one<{ stamp: string }>(`select ${STAMP} as stamp from breakwater.stores`);
        return new Map([['all', stamp]]);
      },
      tags: () => ['storefront.stores'],
    });
    this.repair = sharedRepair(stores, {
      what: 'Indexing the stores',
      lock: key('store-index-lease'),
      termMs: 1000 + runtime.settings.timeoutMs,
      get: () => this.#stampIfCurrent(),
      rebuild: () => this.#rebuild(),
    });
  }

  /** Nearest first. */
  async search(circle: Circle, limit: number, options?: ReadOptions): Promise<Hits> {
    const { value: stamp = NO_STORES, tier } = await this.#stamp.read('all', options);
    let found = stamp === NO_STORES ? [] : await this.#search(stamp, circle, limit);
    // After a repair any stamp will do: a different one comes from a change made since.
    found ??= (await this.repair()) === NO_STORES ? [] : await this.#search('any', circle, limit);
    if (found === null) throw new Fault('store_unavailable', "Redis lost the stores' index again.");
    const inside = found.filter(([, meters]) => Number(meters) <= circle.radiusMeters);
    return { hits: inside.map(([id, meters]) => ({ id, distanceMeters: Math.round(Number(meters)) })), tier };
  }

  #search(stamp: string, circle: Circle, limit: number): Promise<typeof SEARCH.reply> {
    const args = [stamp, ...onGrid(circle), radiusToAsk(circle), limit];
    return this.#stores.redis.runWithResend(SEARCH, this.#keys, args);
  }

  async #stampIfCurrent(): Promise<string | undefined> {
    // Memory's stamp may be older than the index.
    const stamp = (await this.#stamp.get('all', { skipMemory: true })) ?? NO_STORES;
    return stamp === NO_STORES || (await this.#search(stamp, ANY_CIRCLE, 1)) ? stamp : undefined;
  }

  async #rebuild(): Promise<string> {
    const { redis, database } = this.#stores;
    const { stamp, places } = await database.one<{ stamp: string; places: [number, number, string][] | null }>(
      `select ${STAMP} as stamp, json_agg(json_build_array(longitude, latitude, id)) as places from breakwater.stores`,
      [],
      WRITE,
    );
    const members = (places ?? []).map(([longitude, latitude, id]) => [...onGrid({ longitude, latitude }), id]);
    // The stamp is written with the index, so a late fill of older stores is noticed and redone.
    const swap = await replaceSet(redis, this.#keys, stamp, 'GEOADD', members);
    if (swap === 'adopted' || (await this.#search(stamp, ANY_CIRCLE, 1))) return stamp;
    throw new Fault('store_unavailable', "Redis lost a part of the stores' new index.");
  }
}

/** Redis misses points of a circle that comes near a pole. Asked for the whole world, it misses none. */
function radiusToAsk({ latitude, radiusMeters }: Circle): number {
  const farthestLatitude = Math.abs(latitude) + (180 * radiusMeters) / MAX_RADIUS_METERS;
  return farthestLatitude > 80 ? MAX_RADIUS_METERS : radiusMeters;
}

/** Redis takes a point on the eastern or northern edge of its grid, and then never finds it. This moves it 1 cm. */
function onGrid({ longitude, latitude }: Point): [longitude: number, latitude: number] {
  return [Math.min(longitude, 180 - 1e-7), Math.min(latitude, MAX_LATITUDE - 1e-7)];
}
