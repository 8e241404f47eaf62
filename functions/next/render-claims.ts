import { LRUCache } from 'lru-cache';
import type { KeyValueCache } from '../../shared/cache/create-cache.ts';
import { ignoreOutage } from '../../shared/runtime/fault.ts';

/** Next does not say when a render fails, so others wait no longer than this. */
export const CLAIM_MS = 3000;

/** Which process renders a page. A claim only saves work: it is `since` that keeps an old render out. */
export class RenderClaims {
  readonly #cache: KeyValueCache;
  readonly #own = new LRUCache<string, true>({ max: 10_000, ttl: CLAIM_MS, ttlResolution: 0 });

  constructor(cache: KeyValueCache) {
    this.#cache = cache;
  }

  /** False if another process has it. */
  async take(key: string): Promise<boolean> {
    if (!this.#own.has(key) && (await this.#send('SET', key, 1, 'NX', 'PX', CLAIM_MS)) === null) return false;
    this.#own.set(key, true, { noUpdateTTL: true });
    return true;
  }

  async release(key: string): Promise<void> {
    if (this.#own.delete(key)) await this.#send('DEL', key);
  }

  async #send(command: string, key: string, ...args: (string | number)[]): Promise<unknown> {
    const { values } = this.#cache;
    const { name, shard } = values.reader.want(key);
    const redis = values.freshness.shards[shard]?.redis;
    return redis?.command(command, [redis.key('next', 'rendering', name), ...args]).catch(ignoreOutage);
  }
}
