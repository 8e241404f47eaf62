import type { Database } from '../../postgres/database.ts';
import { Batcher } from '../../runtime/batcher.ts';
import { Fault } from '../../runtime/fault.ts';
import { sleep } from '../../runtime/time.ts';
import type { ChangeSource, Verdict } from '../change-source.ts';
import type { Invalidation } from '../changes.ts';
import type { State, StateReader } from '../state.ts';
import { MAX_LAG_MS, markerOf, scopeOf, shouldRenew } from './marker.ts';
import { Outbox } from './outbox.ts';
import { Replayer } from './replayer.ts';

const MAX_ATTEMPTS = 4;
// The least time between two checks that one instance volunteers for.
const REST_MS = 600;

/** A replay that a reader set off. Readers wait only until it has read the outbox. */
interface Check {
  scope: string;
  startedAt: number;
  /** Whether the outbox had everything since Redis's position. */
  isComplete: Promise<boolean>;
  finished: Promise<void>;
}

/** Keeps Redis within two seconds of PostgreSQL. Writers replay the outbox at once, and readers when the marker is old. */
export class OutboxSource implements ChangeSource {
  readonly outbox: Outbox;
  readonly #states: StateReader;
  readonly #database: Database;
  readonly #replayer: Replayer;
  readonly #replays: Batcher<undefined, undefined>;
  readonly #timeoutMs: number;
  #check: Check | undefined;

  constructor(states: StateReader, database: Database, onFilterDropped: () => void) {
    this.outbox = new Outbox(database);
    this.#states = states;
    this.#database = database;
    this.#replayer = new Replayer(states, this.outbox, database.addressId, onFilterDropped);
    this.#timeoutMs = 4 * states.runtime.settings.timeoutMs;
    this.#replays = new Batcher(states.runtime, {
      what: 'Replaying the outbox',
      run: (writers) => this.#replayNow().then(() => writers),
      maxBatchSize: 1e5,
      maxPending: 1e5,
      maxRunning: 1,
      timeoutMs: this.#timeoutMs,
    });
  }

  async invalidate(invalidation: Invalidation): Promise<void> {
    await this.outbox.record(invalidation);
    await this.settle();
  }

  /** Replays everything that was committed before this call. Concurrent callers share one replay. */
  replay(): Promise<void> {
    return this.#replays.add(undefined);
  }

  /** As `replay`. If that fails, it waits until no marker from before the commit is left. */
  async settle(): Promise<void> {
    const { runtime, log } = this.#states;
    const committedAt = runtime.now();
    try {
      await this.replay();
    } catch (error) {
      runtime.logFault(error, { during: 'replaying a write' });
      await sleep(committedAt + MAX_LAG_MS + 1 - runtime.now());
      log.restart();
    }
  }

  async verify(state: State, mayWait: boolean): Promise<Verdict> {
    const { runtime } = this.#states;

    let check = this.#recentCheck(state);
    if (markerOf(state) !== undefined) {
      const isResting = check !== undefined && state.sentAt - check.startedAt < REST_MS;
      const isDue = !isResting && shouldRenew(state, this.#replayer.markerToken);
      if (isDue && !this.#database.guard.shouldAvoid()) this.#startCheck(state);
      return 'fresh';
    }

    if (this.#database.guard.shouldAvoid()) return 'stale';
    if (check === undefined && state.isRenewing && state.isOurs && mayWait) return 'busy';
    check ??= this.#startCheck(state);
    try {
      if ((await runtime.join(check.isComplete, this.#timeoutMs, 'A replay')) && state.isOurs) return 'checked';
      await runtime.join(check.finished, this.#timeoutMs, 'A replay');
      return 'repaired';
    } catch {
      // The check has logged it.
      return 'stale';
    }
  }

  async catchUp({ isFromLeader }: State): Promise<void> {
    if (isFromLeader) return this.replay();
    // The change may be on its way, in this instance's last replay or from the leader to a replica.
    if (this.#check) await this.#states.runtime.join(this.#check.finished, this.#timeoutMs, 'A replay');
  }

  /** This instance's own check speaks for it as a marker would. */
  #recentCheck(state: State): Check | undefined {
    const check = this.#check;
    const isRecent = check !== undefined && Math.abs(state.sentAt - check.startedAt) < MAX_LAG_MS;
    return isRecent && check.scope === scopeOf(state) ? check : undefined;
  }

  #startCheck(state: State): Check {
    const { runtime } = this.#states;
    const startedAt = runtime.now();
    const reading = this.#replayer.read(state, true);
    const isComplete = runtime.share(reading.then(({ backlog }) => backlog.isComplete));
    const finished = reading.then((replay) => this.#replayer.finish(replay));
    const check = { scope: scopeOf(state), startedAt, isComplete, finished };
    const isUsable = Promise.all([isComplete, finished.catch(() => {})]).catch(() => [false]);
    const forgetIfUseless = isUsable.then(([isGood]) => {
      if ((!isGood || !state.isOurs) && this.#check === check) this.#check = undefined;
    });
    runtime.defer('replaying the outbox', Promise.all([finished, forgetIfUseless]));
    this.#check = check;
    return check;
  }

  async #replayNow(): Promise<void> {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const state = await this.#states.read([], { withLog: true, fromLeader: attempt > 0 });
      const isDue = shouldRenew(state, this.#replayer.markerToken);
      if (await this.#replayer.apply(await this.#replayer.read(state, isDue))) return;
    }
    throw new Fault('store_unavailable', "The cache's state in Redis changed during every replay.");
  }
}
