import { type Cache, type Read, type ReadOptions, worstTier } from '../cache/cache.ts';
import type { Caches } from '../cache/caches.ts';
import { type Database, WRITE } from '../postgres/database.ts';

export const MAX_MODULES = 1000;
/** A module is one cached value, and those may have 1 MB. */
export const MAX_MODULE_KILOBYTES = 512;

const DIRECTORY = `
  select coalesce(json_object_agg(module, has_public order by module), '{}') as modules
  from (select module, bool_or(is_public) as has_public from breakwater.config group by module) listed`;

const MODULES = `
  select module, json_object_agg(key, json_build_object('value', value, 'public', is_public) order by key) as entries
  from breakwater.config where module = any ($1) group by module`;

const SAVE = `select breakwater.save_config(($1, $2, $3, $4)::breakwater.config, ${MAX_MODULES}, ${MAX_MODULE_KILOBYTES * 1024}) as outcome`;

export interface ConfigEntry {
  value: unknown;
  public: boolean;
}

/** With the JSON of its values made once, for each kind of reader. That is undefined if they may see none. */
interface Module {
  entries: Record<string, ConfigEntry>;
  publicValues: string | undefined;
  allValues: string | undefined;
}

export type ConfigSaving = 'created' | 'updated' | 'module_too_large' | 'too_many_modules';

export interface ConfigReadOptions extends ReadOptions {
  seesPrivate?: boolean;
}

/** Settings and dictionaries, by module and key: kept in PostgreSQL, and cached a module at a time. */
export class Config {
  readonly #database: Database;
  readonly #caches: Caches;
  /** Whether each module has a public entry. It is asked first, so that an unknown name costs no load and no key. */
  readonly #directory: Cache<Record<string, boolean>>;
  readonly #modules: Cache<Module>;

  constructor(database: Database, caches: Caches) {
    this.#database = database;
    this.#caches = caches;
    this.#directory = caches.define({
      name: 'storefront.config-directory',
      load: async () => new Map([['all', await this.#readDirectory()]]),
      tags: () => ['storefront.config'],
    });
    this.#modules = caches.define({
      name: 'storefront.config',
      async load(modules) {
        const rows = await database.query<{ module: string; entries: Record<string, ConfigEntry> }>(MODULES, [modules]);
        return new Map(rows.map(({ module, entries }) => [module, toModule(entries)]));
      },
      codec: {
        encode: ({ entries }) => JSON.stringify(entries),
        decode: (text) => toModule(JSON.parse(text)),
        weight: 6,
      },
    });
  }

  /** The JSON of the values that the reader may see, by key. Absent if there are none. */
  async values(module: string, options: ConfigReadOptions = {}): Promise<Read<string>> {
    const { value, tier } = await this.#read(module, options);
    return { value: options.seesPrivate ? value?.allValues : value?.publicValues, tier };
  }

  /** To a reader who may not see it, a private entry is absent. */
  async entry(module: string, key: string, options: ConfigReadOptions = {}): Promise<Read<ConfigEntry>> {
    const { value, tier } = await this.#read(module, options);
    const entry = value && Object.hasOwn(value.entries, key) ? value.entries[key] : undefined;
    return { value: entry?.public || options.seesPrivate ? entry : undefined, tier };
  }

  /** From the database. */
  async moduleNames(): Promise<string[]> {
    return Object.keys(await this.#readDirectory()).sort();
  }

  async save(module: string, key: string, entry: ConfigEntry): Promise<ConfigSaving> {
    const values = [module, key, JSON.stringify(entry.value), entry.public];
    const { outcome } = await this.#database.one<{ outcome: ConfigSaving }>(SAVE, values, WRITE);
    await this.#caches.settle();
    return outcome;
  }

  async delete(module: string, key: string): Promise<void> {
    await this.#database.query('delete from breakwater.config where module = $1 and key = $2', [module, key], WRITE);
    await this.#caches.settle();
  }

  async #read(module: string, options: ConfigReadOptions): Promise<Read<Module>> {
    const directory = await this.#directory.read('all', options);
    const { value: modules = {}, tier } = directory;
    if (!Object.hasOwn(modules, module) || !(modules[module] || options.seesPrivate)) return { value: undefined, tier };
    const read = await this.#modules.read(module, options);
    return { value: read.value, tier: worstTier([directory, read]) };
  }

  async #readDirectory(): Promise<Record<string, boolean>> {
    return (await this.#database.one<{ modules: Record<string, boolean> }>(DIRECTORY)).modules;
  }
}

function toModule(entries: Module['entries']): Module {
  const all = Object.entries(entries);
  const jsonOf = (shown: typeof all): string | undefined =>
    shown.length > 0 ? JSON.stringify(Object.fromEntries(shown.map(([key, { value }]) => [key, value]))) : undefined;
  return { entries, publicValues: jsonOf(all.filter(([, entry]) => entry.public)), allValues: jsonOf(all) };
}
