import type { Cache } from '../cache/cache.ts';
import type { Caches } from '../cache/caches.ts';
import { call } from '../postgres/calls.ts';
import { type Database, WRITE } from '../postgres/database.ts';
import { Fault } from '../runtime/fault.ts';
import { sha256Hex } from '../runtime/signer.ts';
import type { Key, NewKey } from './operations-schema.ts';
import { type KeyHolder, NAMED_KEY_PREFIX } from './roles.ts';

export const MAX_KEYS = 1000;
const CACHE = 'operations.keys';
const ALL = 'all';

type HoldersByHash = Record<string, KeyHolder>;

export type Creation = { outcome: 'created'; key: NewKey } | { outcome: 'name_taken' | 'too_many_keys' };

/** The keys that admins hand out. All are one cached value, so neither a good key nor a guess calls a store. */
export class NamedKeys {
  readonly #database: Database;
  readonly #caches: Caches;
  #cache: Cache<HoldersByHash> | undefined;

  constructor(database: Database, caches: Caches) {
    this.#database = database;
    this.#caches = caches;
  }

  async holderOf(key: string, { allowStale }: { allowStale: boolean }): Promise<KeyHolder | undefined> {
    this.#cache ??= this.#caches.define({
      name: CACHE,
      counted: false,
      tags: () => [CACHE],
      load: async () => new Map([[ALL, await this.#load()]]),
    });
    const hash = sha256Hex(key);
    const { value, tier } = await this.#cache.read(ALL);
    if (tier !== 'stale' || allowStale) return value?.[hash];
    // A stale copy may have a key that has been revoked, or lack a new one. Only the first is worth a statement.
    if (value?.[hash] === undefined) throw new Fault('store_unavailable', 'This key cannot be checked just now.');
    return (await this.#load())[hash];
  }

  async create({ name, role }: KeyHolder): Promise<Creation> {
    const bytes = crypto.getRandomValues(new Uint8Array(32));
    const key = NAMED_KEY_PREFIX + Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
    const hint = key.slice(-4);
    type Result = { outcome: 'created'; id: string; createdAt: string } | { outcome: 'name_taken' | 'too_many_keys' };
    const values = [name, role, sha256Hex(key), hint, MAX_KEYS];
    const result = await call<Result>(this.#database, 'create_key', values);
    if (result.outcome !== 'created') return result;
    await this.#caches.settle();
    return { outcome: 'created', key: { id: result.id, name, role, hint, createdAt: result.createdAt, key } };
  }

  list(): Promise<Key[]> {
    return this.#database.query<Key>(`
      select id, name, role, hint, breakwater.iso_time(created_at) as "createdAt" from breakwater.api_keys order by name`);
  }

  /** False if there is no such key. */
  async revoke(id: string): Promise<boolean> {
    const text = 'delete from breakwater.api_keys where id::text = $1 returning id';
    const deleted = await this.#database.query(text, [id], WRITE);
    await this.#caches.settle();
    return deleted.length > 0;
  }

  async #load(): Promise<HoldersByHash> {
    const text = 'select sha256, name, role from breakwater.api_keys';
    const rows = await this.#database.query<KeyHolder & { sha256: string }>(text);
    return Object.fromEntries(rows.map(({ sha256, ...holder }) => [sha256, holder]));
  }
}
