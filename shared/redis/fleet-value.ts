import { ignoreOutage, isOutage } from '../runtime/fault.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { SharedCalls } from '../runtime/shared-call.ts';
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

/** `database`: this instance has just loaded it. */
export type Tier = 'memory' | 'redis' | 'database' | 'stale';

export interface Shared<Value> {
  value: Value;
  ageMs: number;
  tier: Tier;
}

export interface Copy<Value> {
  value: Value;
  tier: Tier;
  /** On this instance's clock, as is `until`. */
  loadedAt: number;
  until: number;
}

/** Where a value comes from. `get` and `load` also put what they give into `FleetValue.copy`, if it may be kept. */
export interface Source<Value> extends Pick<Steps<Value>, 'lock'> {
  /** Names the value in error messages. */
  what: string;
  lifeMs: number;
  termMs: number;
  /** Whether readers who came during a fetch that fails go on to another, or fail with it. */
  retriesForLatecomers: boolean;
  /** Asks Redis. Undefined if it has nothing that will do. */
  get(isFirstLook: boolean): Promise<Copy<Value> | undefined>;
  /** Makes the value and publishes it. */
  load(isElected: boolean): Promise<Copy<Value>>;
}

/**
 * A short-lived value that the whole fleet shares. However many read it, in each life it costs an instance one
 * command, and the fleet one load. While loads meet an outage, the last copy is given as `stale`.
 */
export class FleetValue<Value> {
  /** However old it is. */
  copy: Copy<Value> | undefined;
  readonly election: Election;
  readonly #runtime: Runtime;
  readonly #source: Source<Value>;
  readonly #fetches: SharedCalls<Copy<Value>>;

  constructor({ redis, runtime }: Fleet, source: Source<Value>) {
    this.election = new Election({ redis, runtime }, source);
    this.#runtime = runtime;
    this.#source = source;
    this.#fetches = new SharedCalls(runtime, source.what, PATIENCE_MS + 4 * runtime.settings.timeoutMs);
  }

  /** The copy, if it was still good at that moment. A clock that was set back must not give it a longer life. */
  copyAt(time: number): Copy<Value> | undefined {
    const { copy } = this;
    return copy !== undefined && time < copy.until && this.#runtime.now() >= copy.loadedAt ? copy : undefined;
  }

  /** The answer if memory has it. It awaits nothing. */
  peek(): Shared<Value> | undefined {
    const now = this.#runtime.now();
    const copy = this.copyAt(now);
    return copy && { value: copy.value, ageMs: now - copy.loadedAt, tier: copy.tier === 'stale' ? 'stale' : 'memory' };
  }

  /** For when `peek` has no answer. */
  async read(arrivedAt: number): Promise<Shared<Value>> {
    const { value, loadedAt, tier } = this.copyAt(arrivedAt) ?? (await this.#awaitCopy(arrivedAt));
    return { value, ageMs: this.#runtime.now() - loadedAt, tier };
  }

  /** The election, also for a caller that needs more than a fresh copy, and whose own work can load the next. */
  elect<Result>(get: Steps<Result>['get'], load: (isElected: boolean) => Promise<Result>): Promise<Result> {
    return this.election.getOrLoad({
      get,
      lock: this.#source.lock,
      load: (turn, lock) => (turn === 'elected' ? this.#lead(lock, load) : load(false)),
    });
  }

  /** Loads the next value ahead of need, unless another instance is doing so. */
  async renew(): Promise<void> {
    const lock = this.#source.lock();
    if ((await this.election.stand(lock)) !== 'wait') await this.#lead(lock, this.#source.load);
  }

  /** A fetch that began earlier serves this reader only if its copy is recent enough. */
  async #awaitCopy(arrivedAt: number): Promise<Copy<Value>> {
    const earlier = this.#fetches.running('fetch');
    try {
      if (earlier !== undefined) await this.#fetches.join(earlier);
    } catch (error) {
      if (!this.#source.retriesForLatecomers) throw error;
    }
    return this.copyAt(arrivedAt) ?? this.#fetches.run('fetch', () => this.#fetch());
  }

  async #fetch(): Promise<Copy<Value>> {
    const { get, load, lifeMs } = this.#source;
    try {
      return await this.elect(get, load);
    } catch (error) {
      if (!isOutage(error) || this.copy === undefined) throw error;
      const now = this.#runtime.now();
      this.copy = this.copyAt(now) ?? { ...this.copy, tier: 'stale', until: now + lifeMs };
      return this.copy;
    }
  }

  /** An elected instance that has no new value to show for it makes way for the next. */
  async #lead<Result>(lock: string | undefined, load: (isElected: boolean) => Promise<Result>): Promise<Result> {
    const before = this.copy;
    try {
      return await load(true);
    } finally {
      const hasLoaded = this.copy !== before && this.copy?.tier === 'database';
      if (lock !== undefined && !hasLoaded) this.#runtime.defer('ending an election', this.election.resign(lock));
    }
  }
}
