import { isOutage } from '../runtime/fault.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { SharedCalls } from '../runtime/shared-call.ts';
import { Election, type Fleet, PATIENCE_MS, type Steps } from './election.ts';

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
