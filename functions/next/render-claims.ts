import { LRUCache } from 'lru-cache';
import { Election, type Fleet } from '../../shared/redis/election.ts';

/** Next does not say when a render fails, so others wait no longer than this. */
export const CLAIM_MS = 3000;

/** Which process renders a page. A claim only saves work: it is `since` that keeps an old render out. */
export class RenderClaims {
  readonly #election: Election;
  readonly #lockOf: (key: string) => string;
  readonly #own = new LRUCache<string, true>({ max: 10_000, ttl: CLAIM_MS, ttlResolution: 0 });

  constructor(fleet: Fleet, cache: string) {
    this.#election = new Election(fleet, { termMs: CLAIM_MS });
    this.#lockOf = (key): string => fleet.redis.key('next', 'rendering', `${cache}:${key}`);
  }

  /** False if another process has it. */
  async take(key: string): Promise<boolean> {
    if (!this.#own.has(key) && (await this.#election.stand(this.#lockOf(key))) === 'wait') return false;
    this.#own.set(key, true, { noUpdateTTL: true });
    return true;
  }

  async release(key: string): Promise<void> {
    if (this.#own.delete(key)) await this.#election.resign(this.#lockOf(key));
  }
}
