import type { LRUCache } from 'lru-cache';
import { lru } from './lru.ts';

export interface Pace {
  perSecond: number;
  /** How many turns may be taken at once after a rest. The default, 1, spaces them evenly. */
  burst?: number;
  /** How many keys are remembered, each with a pace of its own. A key that is forgotten has rested. */
  maxKeys?: number;
}

/** A token bucket in one instance's memory. It does no I/O and reads no clock. */
export class Pacer {
  readonly #gapMs: number;
  readonly #burst: number;
  /** When each key's bucket will be full again. */
  readonly #fullAt: LRUCache<string, number>;

  constructor({ perSecond, burst = 1, maxKeys = 1 }: Pace) {
    this.#gapMs = 1000 / perSecond;
    this.#burst = burst;
    this.#fullAt = lru(maxKeys);
  }

  /** Takes a turn if there is one now. */
  take(now: number, key = ''): boolean {
    return this.book(now, 0, key) !== undefined;
  }

  /** Takes the next turn, and gives the wait for it. Undefined, with nothing taken, if that is over `maxWaitMs`. */
  book(now: number, maxWaitMs: number, key = ''): number | undefined {
    const fullAt = Math.max(this.#fullAt.get(key) ?? now, now);
    const waitMs = Math.max(0, Math.floor(fullAt - now - (this.#burst - 1) * this.#gapMs));
    if (waitMs > maxWaitMs) return undefined;
    this.#fullAt.set(key, fullAt + this.#gapMs);
    return waitMs;
  }

  /** Gives a turn back. */
  refund(key = ''): void {
    const fullAt = this.#fullAt.get(key);
    if (fullAt !== undefined) this.#fullAt.set(key, fullAt - this.#gapMs);
  }
}
