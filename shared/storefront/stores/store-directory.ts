import type { Cache, Read, ReadOptions } from '../../cache/cache.ts';
import type { Caches } from '../../cache/caches.ts';
import type { Database } from '../../postgres/database.ts';
import { hexDigest } from '../../runtime/text.ts';

// With 48 bits, nobody can make up ids that pass for a store's.
const FINGERPRINT_LENGTH = 12;

const SHARDS = `
  select left(digest, 1) as shard, string_agg(left(digest, ${FINGERPRINT_LENGTH}), ' ') as fingerprints
  from breakwater.stores, encode(sha256(convert_to(id, 'UTF8')), 'hex') digest
  where left(digest, 1) = any ($1) group by 1`;

/** Which ids are those of stores. It is asked first, so that an unknown id costs no statement and no key. */
export class StoreDirectory {
  /** The ids' fingerprints by their first digit, which makes 16 small values of even the largest directory. */
  readonly #shards: Cache<string>;

  constructor(database: Database, caches: Caches) {
    this.#shards = caches.define({
      name: 'storefront.store-directory',
      async load(shards) {
        const rows = await database.query<{ shard: string; fingerprints: string }>(SHARDS, [shards]);
        const found = new Map(rows.map(({ shard, fingerprints }) => [shard, fingerprints]));
        return new Map(shards.map((shard) => [shard, found.get(shard) ?? '']));
      },
      tags: () => ['storefront.stores'],
    });
  }

  async has(id: string, options?: ReadOptions): Promise<Read<boolean>> {
    const fingerprint = (await hexDigest('SHA-256', id)).slice(0, FINGERPRINT_LENGTH);
    const { value, tier } = await this.#shards.read(fingerprint.charAt(0), options);
    return { value: value?.includes(fingerprint), tier };
  }
}
