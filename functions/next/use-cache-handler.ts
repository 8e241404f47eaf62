import { Buffer } from 'node:buffer';
import { LRUCache } from 'lru-cache';
import type { KeyValueCache } from '../../shared/cache/create-cache.ts';
import { SharedCalls } from '../../shared/runtime/shared-call.ts';
import { type Beginning, Entries } from './entries.ts';

/** Next's own type. `timestamp` is in milliseconds, and the lifetimes in seconds. */
export interface UseCacheEntry {
  value: ReadableStream<Uint8Array>;
  tags: string[];
  timestamp: number;
  stale: number;
  revalidate: number;
  expire: number;
}

export interface UseCacheHandler {
  get(key: string, softTags?: string[]): Promise<UseCacheEntry | undefined>;
  set(key: string, pending: Promise<UseCacheEntry>): Promise<void>;
  refreshTags(): Promise<void>;
  getExpiration(tags: string[]): Promise<number>;
  updateTags(tags: string[]): Promise<void>;
}

type Stored = Omit<UseCacheEntry, 'value'> & { base64: string; beganAt: number };

/** Next does not say which `get` a `set` follows from. It is the last before the entry's timestamp. */
interface Miss {
  beginning: Beginning;
  /** By Next's clock. */
  at: number;
  isAnswered: boolean;
}

const MAX_MISSES = 8;
/** How long an entry may take to be made. */
const MAKING_MS = 60_000;

/** One of Next's `cacheHandlers`, for "use cache". Its keys name the build. */
export function createUseCacheHandler(cache: KeyValueCache): UseCacheHandler {
  const entries = new Entries(cache);
  const misses = new LRUCache<string, Miss[]>({ max: 10_000, ttl: MAKING_MS, ttlResolution: 0 });
  const storing = new SharedCalls<void>(cache.runtime, 'Storing an entry', MAKING_MS);

  async function store(name: string, pending: Promise<UseCacheEntry>): Promise<void> {
    // A revalidation that is forced has no `get`.
    const [known, { value, ...terms }] = await Promise.all([misses.get(name) ?? Promise.all([miss(name, 0)]), pending]);
    const own = known.findLast(({ at }) => at <= terms.timestamp);
    if (own === undefined) return;
    own.isAnswered = true;
    const base64 = Buffer.from(await new Response(value).arrayBuffer()).toString('base64');
    const stored: Stored = { ...terms, base64, beganAt: own.beginning.at };
    await entries.set(name, stored, terms.tags, own.beginning, terms.expire);
  }

  async function miss(name: string, at?: number): Promise<Miss> {
    const beginning = await entries.begin(name);
    return { beginning, at: at ?? performance.timeOrigin + performance.now(), isAnswered: false };
  }

  return {
    async get(key, softTags = []) {
      const name = `use ${key}`;
      await storing.running(name)?.result;
      const stored = await entries.getData<Stored>(name, softTags);
      const isDue = !stored || Date.now() >= stored.timestamp + 1000 * stored.revalidate;
      if (isDue && misses.get(name)?.at(-1)?.isAnswered !== false) {
        const latest = await miss(name);
        misses.set(name, [...(misses.get(name) ?? []), latest].slice(-MAX_MISSES));
      }
      if (stored === undefined) return undefined;
      const { base64, beganAt: _beganAt, tags, ...terms } = stored;
      const value = new ReadableStream<Uint8Array>({
        start(controller): void {
          controller.enqueue(Buffer.from(base64, 'base64'));
          controller.close();
        },
      });
      return { ...terms, tags: [...tags], value };
    },

    async set(key, pending) {
      const name = `use ${key}`;
      // An entry that fails, or whose stream breaks off, is not kept. Next reports the error to its caller.
      await storing.start(name, () => store(name, pending).catch(() => {}));
    },

    refreshTags: async () => {},
    // This leaves the soft tags to `get`.
    getExpiration: async () => Number.POSITIVE_INFINITY,
    updateTags: (tags) => entries.invalidate(tags),
  };
}
