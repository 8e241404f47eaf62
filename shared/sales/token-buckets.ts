import { LRUCache } from 'lru-cache';

const BURST = 10;
const REFILL_MS = 500;

/** A token bucket per shopper for requests that no lease can answer: ten at once, then two a second. Wins are free. */
export class TokenBuckets {
  /** When each shopper's bucket will be full again. */
  readonly #fullAt = new LRUCache<string, number>({ max: 10_000 });

  spend(shopperId: string, now: number): boolean {
    const fullAt = Math.max(this.#fullAt.get(shopperId) ?? 0, now) + REFILL_MS;
    if (fullAt - now > BURST * REFILL_MS) return false;
    this.#fullAt.set(shopperId, fullAt);
    return true;
  }

  refund(shopperId: string): void {
    this.#fullAt.set(shopperId, (this.#fullAt.get(shopperId) ?? 0) - REFILL_MS);
  }
}
