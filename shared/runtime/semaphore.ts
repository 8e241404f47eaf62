import { Fault } from './fault.ts';
import { within } from './time.ts';

// Workers can end a request without running its `finally`. No task's deadline is as long as this.
const ABANDONED_AFTER_MS = 35_000;

interface Turn {
  startedAt: number;
  wake?: () => void;
}

/**
 * Lets a fixed number of tasks run at once, first come first served. A waiter is only woken, and then
 * runs its own task: on Workers, I/O started on behalf of another request dies with that request.
 */
export class Semaphore {
  readonly #capacity: number;
  readonly #now: () => number;
  readonly #running = new Set<Turn>();
  readonly #waiting = new Set<Turn>();

  constructor(capacity: number, now: () => number) {
    this.#capacity = capacity;
    this.#now = now;
  }

  /** Tasks that run or wait. */
  get size(): number {
    this.#admit();
    return this.#running.size + this.#waiting.size;
  }

  async run<T>(waitMs: number, what: string, task: () => Promise<T>): Promise<T> {
    const turn: Turn = { startedAt: 0 };
    this.#waiting.add(turn);
    this.#admit();
    if (this.#waiting.has(turn)) await this.#wait(turn, waitMs, what);
    try {
      return await task();
    } finally {
      this.#running.delete(turn);
      this.#admit();
    }
  }

  async #wait(turn: Turn, waitMs: number, what: string): Promise<void> {
    const woken = new Promise<void>((resolve) => {
      turn.wake = resolve;
    });
    await within(woken, waitMs, what).catch(() => {
      // A waiter that is no longer listed was admitted just as the time ran out.
      if (this.#waiting.delete(turn)) throw new Fault('overloaded', `${what} had no room within ${waitMs} ms.`);
    });
  }

  #admit(): void {
    const now = this.#now();
    for (const turn of this.#running) {
      if (now - turn.startedAt < ABANDONED_AFTER_MS) break;
      this.#running.delete(turn);
    }
    for (const turn of this.#waiting) {
      if (this.#running.size >= this.#capacity) break;
      this.#waiting.delete(turn);
      this.#running.add(turn);
      turn.startedAt = now;
      turn.wake?.();
    }
  }
}
