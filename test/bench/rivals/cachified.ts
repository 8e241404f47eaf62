import { cachified, totalTtl } from '@epic-web/cachified';
import { LRUCache } from 'lru-cache';
import { catalogApp, MEMORY_BYTES, ttlMsOf } from './catalog.ts';
import { upstash } from './clients.ts';

// What an entry was measured to take on Node's heap beside its text.
const ENTRY_BYTES = 240;

/** A memory tier of one second, which gives the same bound on staleness as Breakwater's, over Upstash. */
export function createApp(env, waitUntil) {
  const redis = upstash(env);
  const memory = new LRUCache({ maxSize: MEMORY_BYTES, sizeCalculation: ({ value }) => value.length + ENTRY_BYTES });
  const shared = {
    get: async (key: string) => JSON.parse(await redis.get(`cachified:${key}`)),
    set: (key: string, entry) => redis.set(`cachified:${key}`, JSON.stringify(entry), { px: totalTtl(entry.metadata) }),
    delete: (key: string) => redis.del(`cachified:${key}`),
  };
  const ttl = ttlMsOf(env);
  return catalogApp(env, {
    get(key: string, load) {
      const getFreshValue = () =>
        cachified({ key, cache: shared, ttl, swr: 86_400_000, getFreshValue: load, waitUntil });
      return cachified({ key, cache: memory, ttl: 1000, getFreshValue });
    },
    invalidate: (key: string) => shared.delete(key).then(() => memory.delete(key)),
  });
}
