// The marker says that every change older than MAX_LAG_MS has been applied. Redis's own expiry stands for the clock: a
// replay sets the next marker running as it begins, and renames it into place when it is done.
import { Fault, ignoreOutage } from '../../runtime/fault.ts';
import { randomToken } from '../../runtime/ids.ts';
import { SharedCalls } from '../../runtime/shared-call.ts';
import { isEmpty, toChange } from '../changes.ts';
import { type CacheKeys, MAX_KEYS_PER_CALL } from '../keys.ts';
import type { Freshness } from './freshness.ts';
import type { OutboxTable } from './outbox-table.ts';
import { applyReplay, type Replay } from './replay.ts';
import { NONE, Shard, type State, type Trust } from './shard.ts';

/** With the second for which memory is trusted, this bounds any write at 3 s. */
export const MAX_LAG_MS = 2000;
/** A marker may start to run this much later than its replay. */
const START_ALLOWANCE_MS = 200;
const MARKER_MS = MAX_LAG_MS - START_ALLOWANCE_MS;
const RENEWING_MS = 1000;
const OWNER_RENEWS_MS = 700;
const OTHERS_RENEW_BY_MS = 1600;
const OTHERS_SPREAD_MS = 80;
const MAX_ATTEMPTS = 4;
// The least time between two checks that one instance volunteers for.
const REST_MS = 600;
const ANOTHER_DATABASE =
  "Redis held another database's cache, which has been dropped. If this repeats, give each database its own BREAKWATER_PREFIX.";

/** A replay that a reader set off. Readers wait only until it has read the outbox. */
interface Check {
  epoch: string;
  startedAt: number;
  /** Whether the outbox had everything since Redis's position. */
  isComplete: Promise<boolean>;
  finished: Promise<void>;
}

interface Marker {
  /** When its replay began, on the clock of the instance that made it. Only the choice of who renews it relies on that. */
  startedAt: number;
  token: string;
}

/** Undefined if there is none that speaks for this state. */
export function markerOf(state: State): Marker | undefined {
  const [scope, fromPosition, startedAt, token = ''] = state.marker?.split(' ') ?? [];
  const isValid = state.isOurs && scope === `${state.epoch}/` && Number(fromPosition) <= state.position;
  return isValid ? { startedAt: Number(startedAt), token } : undefined;
}

/** Trusts Redis while it has a marker, and replays the outbox to renew that. Any number of replays may run at once. */
export class OutboxShard extends Shard {
  readonly #table: OutboxTable;
  readonly #onFilterDropped: () => void;
  readonly #timeoutMs = 4 * this.runtime.settings.timeoutMs;
  readonly #replays = new SharedCalls<void>(this.runtime, 'A replay', this.#timeoutMs);
  #check: Check | undefined;
  /** An epoch that this instance has checked against its own database. */
  #verifiedEpoch: string | undefined;
  /** Of the last marker that this instance started. */
  #markerToken: string | undefined;
  #hasTakenOver = false;

  constructor(outbox: Freshness & { table: OutboxTable }, keys: CacheKeys, onFilterDropped: () => void) {
    super(outbox, keys);
    this.#table = outbox.table;
    this.#onFilterDropped = onFilterDropped;
  }

  /** Replays everything that was committed before this call. Concurrent callers share one replay. */
  replay(): Promise<void> {
    return this.#replays.runNext('', async () => {
      for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        const state = await this.readState({ withLog: true, fromLeader: attempt > 0 });
        if (await this.#apply(await this.#read(state, this.#shouldRenew(state)))) return;
      }
      throw new Fault('store_unavailable', "The cache's state in Redis changed during every replay.");
    });
  }

  async align(): Promise<void> {
    if (this.keys.shardCount > 1) await this.replay();
  }

  protected owns(epoch: string, addresses: string): boolean {
    return epoch === this.#verifiedEpoch || addresses.split(',').includes(this.#table.database.addressId);
  }

  protected async verify(state: State, mayWait: boolean): Promise<Trust> {
    const { guard } = this.#table.database;
    // This instance's own check speaks for it as a marker would.
    const ageMs = state.sentAt - (this.#check?.startedAt ?? 0);
    let check = Math.abs(ageMs) < MAX_LAG_MS && this.#check?.epoch === state.epoch ? this.#check : undefined;
    if (markerOf(state) !== undefined) {
      const isResting = check !== undefined && ageMs < REST_MS;
      if (!isResting && this.#shouldRenew(state) && !guard.shouldAvoid()) this.#startCheck(state);
      return 'fresh';
    }

    if (guard.shouldAvoid()) return 'stale';
    if (check === undefined && state.isRenewing && state.isOurs && mayWait) return 'busy';
    check ??= this.#startCheck(state);
    try {
      if ((await this.#join(check.isComplete)) && state.isOurs) return 'checked';
      await this.#join(check.finished);
      return 'repaired';
    } catch {
      // The check has logged it.
      return 'stale';
    }
  }

  protected async catchUp({ isFromLeader }: State): Promise<void> {
    if (isFromLeader) return this.replay();
    // The change may be on its way, in this instance's last replay or from the leader to a replica.
    if (this.#check) await this.#join(this.#check.finished);
  }

  #join<T>(step: Promise<T>): Promise<T> {
    return this.runtime.join(step, this.#timeoutMs, 'A replay');
  }

  #startCheck(state: State): Check {
    const { runtime } = this;
    const startedAt = runtime.now();
    const reading = this.#read(state, true);
    const isComplete = runtime.share(reading.then(({ backlog }) => backlog.isComplete));
    const finished = reading.then((replay) => this.#finish(replay));
    const check = { epoch: state.epoch, startedAt, isComplete, finished };
    const isUsable = Promise.all([isComplete, finished.catch(() => {})]).catch(() => [false]);
    const forgetIfUseless = isUsable.then(([isGood]) => {
      if ((!isGood || !state.isOurs) && this.#check === check) this.#check = undefined;
    });
    runtime.defer('replaying the outbox', Promise.all([finished, forgetIfUseless]));
    this.#check = check;
    return check;
  }

  /**
   * The instance that made the marker renews it early. If that one has gone quiet, the others volunteer with odds that
   * grow with the marker's age, so about one does, however many there are.
   */
  #shouldRenew(state: State): boolean {
    const marker = markerOf(state);
    if (marker === undefined) return true;
    const ageMs = state.sentAt - marker.startedAt;
    if (marker.token === this.#markerToken) return ageMs >= OWNER_RENEWS_MS;
    return !state.isRenewing && Math.random() < Math.exp((ageMs - OTHERS_RENEW_BY_MS) / OTHERS_SPREAD_MS);
  }

  /** Sets the next marker running, and returns its token. Unless it is early, it also tells the others not to bother. */
  async #startMarker(state: State): Promise<string> {
    const { redis, keys, runtime } = this;
    const [token, now] = [randomToken(), Math.round(runtime.now())];
    const marker = [`${state.epoch}/`, state.position, now, token].join(' ');
    const isEarly = now - (markerOf(state)?.startedAt ?? 0) < OTHERS_RENEW_BY_MS - 6 * OTHERS_SPREAD_MS;
    await Promise.all([
      redis.command('SET', [keys.nextMarker(token), marker, 'PX', MARKER_MS]),
      isEarly || redis.command('SET', [keys.renewing, 1, 'PX', RENEWING_MS]),
    ]);
    return token;
  }

  /** Reads what `from` lacks, and drops it from this instance's memory. */
  async #read(from: State, renewsMarker: boolean): Promise<Replay> {
    const { runtime, log, keys } = this;
    let startedAt = runtime.now();
    const marking = renewsMarker && from.isOurs ? this.#startMarker(from).catch(ignoreOutage) : undefined;
    const markedAt = marking?.then(runtime.now);
    let [backlog, markerToken] = await Promise.all([this.#table.read(from), marking]);
    if (markerToken !== undefined && ((await markedAt) as number) - startedAt > START_ALLOWANCE_MS) {
      // The marker may have started too late to speak for that read.
      startedAt = runtime.now();
      backlog = await this.#table.read(from);
    }

    // A managed cluster may refuse so wide a script, for good. A new epoch drops the same values and more.
    const width = keys.shardCount > 1 ? keys.toDelete(backlog).length + keys.setsIn(backlog).length : 0;
    if (width > MAX_KEYS_PER_CALL) backlog = { ...backlog, isComplete: false };
    this.#markerToken = markerToken ?? this.#markerToken;
    if (!backlog.isComplete) log.restart();
    else if (log.epoch !== from.epoch) log.restart(from.epoch, backlog.position);
    else if (!isEmpty(backlog)) log.append({ from: from.head, to: backlog.position, change: toChange(backlog) });
    else if (log.position < from.head) log.restart(from.epoch, from.head);
    return { from, backlog, startedAt, markerToken: backlog.isComplete ? markerToken : undefined };
  }

  /** As `#apply`, but with one plain command if nothing has changed. */
  async #finish(replay: Replay): Promise<void> {
    const { redis, keys, runtime } = this;
    const { from, backlog, startedAt, markerToken } = replay;
    if (!from.isOurs || !backlog.isComplete || !isEmpty(backlog)) await this.#apply(replay);
    else if (markerToken !== undefined && runtime.now() - startedAt < MARKER_MS) {
      await redis.command('RENAME', [keys.nextMarker(markerToken), keys.marker]);
    }
  }

  /** False if Redis has changed so that the replay must start again. */
  async #apply(replay: Replay): Promise<boolean> {
    const { from, backlog } = replay;
    const applied = await applyReplay(this, replay, this.#table.database.addressId);
    if (applied === undefined) return false;
    const { epoch, hasDroppedFilter } = applied;
    this.#verifiedEpoch = epoch;
    if (epoch !== from.epoch && this.log.epoch !== epoch) this.log.restart(epoch, backlog.position);
    const isReplaced = epoch !== from.epoch && from.epoch !== NONE;
    if (isReplaced || hasDroppedFilter) this.#onFilterDropped();
    if (!isReplaced || from.isOurs) return true;
    // The same database may have restarted at a new address. A clone looks just the same, but it keeps coming back.
    const isAnother = this.#hasTakenOver || backlog.cursor.split('/')[0] !== from.cursor.split('/')[0];
    if (isAnother) this.runtime.logFault(new Fault('misconfigured', ANOTHER_DATABASE), {});
    this.#hasTakenOver = true;
    return true;
  }
}
