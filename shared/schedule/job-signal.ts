import type { Redis } from '../redis/redis.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { addSignal, SIGNAL_COVERS_MS, signalsKey } from './signals.ts';

/**
 * Tells the scheduled function that one of its jobs has work. Without a signal a job runs every half hour, so a lost
 * one only delays that work. Make one for each instance, and the instance sends a command every 30 s at most.
 */
export class JobSignal {
  readonly #runtime: Runtime;
  readonly #redis: Redis;
  readonly #job: string;
  #signalledFor = Number.NEGATIVE_INFINITY;

  constructor({ runtime, redis }: { runtime: Runtime; redis: Redis }, job: string) {
    this.#runtime = runtime;
    this.#redis = redis;
    this.#job = job;
  }

  /** Call after the commit that made the work. It returns at once, and never throws. */
  dueIn(delayMs = 0): void {
    const now = this.#runtime.now();
    const dueAt = now + Math.max(0, delayMs);
    // The job will run again for the earlier signal, find this work, and say itself when it is due.
    if (this.#signalledFor <= dueAt && now < this.#signalledFor + SIGNAL_COVERS_MS) return;
    this.#signalledFor = dueAt;
    const sent = addSignal(this.#redis, this.#job, dueAt).catch((error: unknown) => {
      this.#signalledFor = Number.NEGATIVE_INFINITY;
      throw error;
    });
    this.#runtime.defer(`signalling ${this.#job}`, sent);
  }
}

/** For work that comes up rarely: the next scheduled run does the job. It returns at once, and never throws. */
export function signalOnce({ runtime, redis }: { runtime: Runtime; redis: Redis }, job: string): void {
  // Its time is 0, so the first run spends it. Those of one second count as one until then.
  const member = `${job} 0 ${Math.floor(runtime.now() / 1000)}`;
  runtime.defer(`signalling ${job}`, redis.command('ZADD', [signalsKey(redis), 0, member]));
}
