import type { Read } from '../../shared/cache/cache.ts';
import type { EntryOptions, KeyValueCache, Moment } from '../../shared/cache/create-cache.ts';
import { asLoader, withJitter } from '../../shared/cache/loader.ts';
import { isKey, MAX_TAGS } from '../../shared/cache/names.ts';
import { hexDigest } from '../../shared/runtime/text.ts';
import type { Page } from './page.ts';

const MAX_KEY_LENGTH = 900;
const MAX_ENTRY_BYTES = 4 * 2 ** 20;
const PASS_MS = 5000;

/** Stands for a reply that could not be shared, so that the next requests do not queue up behind one another. */
export interface Pass {
  isInconclusive: boolean;
}

export interface Wanted {
  /** The address's key, and what tells this variant from the one that is stored under that. */
  key: string;
  variant: string;
  tags: string[];
}

export interface Asking {
  skipMemory: boolean;
  /** Called before a load. It may throw to refuse it. */
  admit(): void;
  load(previous: Page | undefined): Promise<Page | Pass>;
}

export function isPage(entry: unknown): entry is Page {
  return (entry as Page | undefined)?.status !== undefined;
}

export function isInconclusive(entry: unknown): entry is Pass {
  return (entry as Pass | undefined)?.isInconclusive === true;
}

/** Keeps pages in a cache. The first variant of an address lies under its key, and so tells the rest what varies. */
export class PageStore {
  readonly #cache: KeyValueCache;
  readonly #options: Required<EntryOptions>;
  /** So that a crowd that is passed asks Redis once. */
  readonly #passedSince = new WeakMap<Pass, Promise<Moment>>();

  constructor(cache: KeyValueCache, options: Required<EntryOptions>) {
    this.#cache = cache;
    this.#options = options;
  }

  /** What memory has fresh. It awaits nothing. */
  peek(key: string, variant = ''): Page | undefined {
    const entry = this.#cache.values.peekFresh(key + variant);
    return isPage(entry) ? entry : undefined;
  }

  /** What memory or Redis has fresh, unless it is a pass. */
  async find(wanted: Wanted, skipMemory: boolean): Promise<Read<unknown>> {
    const [key, tags] = await this.#placeOf(wanted);
    const entry = await this.#cache.get(key, { tags, skipMemory });
    return { value: isPage(entry) ? entry : undefined, tier: 'redis' };
  }

  async read(wanted: Wanted, { skipMemory, admit, load }: Asking): Promise<Read<unknown>> {
    const { ttlMs, staleIfErrorMs } = this.#options;
    const [key, tags] = await this.#placeOf(wanted);
    return this.#cache.values.readWith(
      key,
      {
        async load(previous): Promise<Page | Pass> {
          const entry = await load(isPage(previous) ? previous : undefined);
          return isPage(entry) && !isTaggable(entry, tags) ? { isInconclusive: false } : entry;
        },
        tags,
        tagsOf: (entry) => (isPage(entry) ? tagsOf(entry) : []),
        lifetime: (entry) => {
          if (!isPage(entry)) return { freshMs: Math.min(ttlMs, PASS_MS), staleMs: 0 };
          const freshMs = Math.min(withJitter(ttlMs), this.#leftMs(entry, entry.freshMs));
          return { freshMs, staleMs: this.#leftMs(entry, entry.whileRefreshingMs) - freshMs };
        },
        // Each page has a limit of its own, which is no longer than this.
        staleIfErrorMs: ttlMs + this.#options.staleMs + staleIfErrorMs,
        maxBytes: MAX_ENTRY_BYTES,
      },
      { skipMemory, meter: { admit, charge: () => {} } },
    );
  }

  /** After a reply that was inconclusive, such as a waiting room's refusal, the first that can be shared is stored. */
  async replace(wanted: Wanted, pass: Pass, load: () => Promise<Page | undefined>): Promise<void> {
    const { runtime } = this.#cache;
    const [key, known] = await this.#placeOf(wanted);
    const beginning = this.#passedSince.get(pass) ?? runtime.share(this.#cache.begin(key));
    this.#passedSince.set(pass, beginning);
    const since = await runtime.join(beginning, PASS_MS, 'Reading the cache').catch(() => undefined);
    const { value: page, isStale, tags: read } = await asLoader(load);
    const tags = [...new Set([...known, ...read])];
    if (!since || !page || isStale || !isTaggable(page, tags)) return;
    const ttlMs = Math.max(1, this.#leftMs(page, page.freshMs));
    await this.#cache.set(key, page, { ttlMs, tags: [...tags, ...tagsOf(page)], since, maxBytes: MAX_ENTRY_BYTES });
  }

  async invalidate(keys: string[]): Promise<void> {
    await this.#cache.invalidate(await Promise.all([...new Set(keys)].map(shorten)));
  }

  /** A key's name is also a tag, by which its variants are invalidated with it. */
  async #placeOf({ key, variant, tags }: Wanted): Promise<[key: string, tags: string[]]> {
    const address = variant === '' ? [] : [`${this.#cache.values.policy.name}:${await shorten(key)}`];
    return [await shorten(key + variant), [...tags, ...address]];
  }

  #leftMs({ storedAt }: Page, termMs: number): number {
    return Math.max(0, Math.floor(storedAt + termMs - this.#cache.runtime.now()));
  }
}

async function shorten(key: string): Promise<string> {
  return key.length > MAX_KEY_LENGTH ? `page ${await hexDigest('SHA-256', key)}` : key;
}

function tagsOf({ headers }: Page): string[] {
  const named = [headers['cache-tag']?.split(/\s*,\s*/), headers['surrogate-key']?.split(/\s+/)];
  return [...new Set(named.flatMap((tags) => tags ?? []))].filter((tag) => tag !== '');
}

/** A page is not kept if one of its tags could not invalidate it. */
function isTaggable(page: Page, known: string[]): boolean {
  const tags = [...known, ...tagsOf(page)];
  return tags.length <= MAX_TAGS && tags.every(isKey);
}
