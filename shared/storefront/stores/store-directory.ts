import type { Cache, Read, ReadOptions } from '../../cache/cache.ts';
import type { Caches } from '../../cache/caches.ts';
import type { Database } from '../../postgres/database.ts';
import { sha256Hex } from '../../runtime/signer.ts';

// With 48 bits, nobody can make up ids that pass for a store's.
const FINGERPRINT_LENGTH = 12;
const SHARD_COUNT = 4;

const SHARDS = `
  select shard, string_agg(left(encode(digest, 'hex'), ${FINGERPRINT_LENGTH}), ' ') as fingerprints
  from breakwater.stores, sha256(convert_to(id, 'UTF8')) digest, cast(get_byte(digest, 0) % ${SHARD_COUNT} as text) shard
  where shard = any ($1) group by shard`;

/** Which ids are those of stores. It is asked first, so that an unknown id costs no statement and no key. */
export class StoreDirectory {
  /** The ids' fingerprints in a few values, so that even the largest directory is read in small parts. */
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
    const fingerprint = sha256Hex(id).slice(0, FINGERPRINT_LENGTH);
    const shard = Number.parseInt(fingerprint.slice(0, 2), 16) % SHARD_COUNT;
    const { value, tier } = await this.#shards.read(String(shard), options);
    return { value: value?.includes(fingerprint), tier };
  }
}
