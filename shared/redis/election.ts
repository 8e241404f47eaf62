import { ignoreOutage } from '../runtime/fault.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { sleep } from '../runtime/time.ts';
import type { Redis } from './redis.ts';

export const POLL_MS = 50;
export const PATIENCE_MS = 1000;

/** All that it takes to share a value. */
export interface Fleet {
  runtime: Runtime;
  redis: Redis;
}

/** `unchecked`: Redis did not answer, or the elected instance took too long. */
export type Turn = 'elected' | 'unchecked';

export interface Steps<Value> {
  /** Undefined if the fleet has no value that will do. */
  get(isFirstLook: boolean): Promise<Value | undefined>;
  /** The key to stand for, after `get` has found nothing. Undefined if nobody else would stand. */
  lock(): string | undefined;
  /** Makes the value and publishes it. */
  load(turn: Turn, lock?: string): Promise<Value>;
}

/** Picks one instance to do something for the fleet. It only saves work: if Redis loses a lock, two are elected. */
export class Election {
  readonly #redis: Redis;
  readonly #now: () => number;
  readonly #termMs: number;
  readonly #patienceMs: number;

  /** A term is left to run out, so that those who stand just after the work was done do not repeat it. */
  constructor(
    { redis, runtime }: Fleet,
    { termMs, patienceMs = PATIENCE_MS }: { termMs: number; patienceMs?: number },
  ) {
    this.#redis = redis.optional();
    this.#now = runtime.now;
    this.#termMs = termMs;
    this.#patienceMs = patienceMs;
  }

  /** One command, or none without a lock. */
  async stand(lock: string | undefined): Promise<Turn | 'wait'> {
    if (lock === undefined) return 'elected';
    const reply = await this.#redis.command('SET', [lock, 1, 'NX', 'PX', this.#termMs]).catch(ignoreOutage);
    if (reply === undefined) return 'unchecked';
    return reply === null ? 'wait' : 'elected';
  }

  async resign(lock: string): Promise<void> {
    await this.#redis.command('DEL', [lock]).catch(ignoreOutage);
  }

  /** Looks for the value until it is there, or it falls to this instance to load it. */
  async getOrLoad<Value>({ get, lock, load }: Steps<Value>): Promise<Value> {
    const giveUpAt = this.#now() + this.#patienceMs;
    for (let waitedMs = 0; ; waitedMs += POLL_MS) {
      const found = await get(waitedMs === 0);
      if (found !== undefined) return found;
      if (waitedMs >= this.#patienceMs || this.#now() >= giveUpAt) return load('unchecked');
      const key = lock();
      const turn = await this.stand(key);
      if (turn !== 'wait') return load(turn, key);
      await sleep(POLL_MS);
    }
  }
}
