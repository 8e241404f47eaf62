import clock from '../../redis/clock.lua';
import { Script } from '../../redis/script.ts';
import { Fault, ignoreOutage } from '../../runtime/fault.ts';
import { randomToken } from '../../runtime/ids.ts';
import { hashesOf } from '../bloom.ts';
import { isEmpty, keysToDelete, toChange } from '../changes.ts';
import applyReplay from '../lua/apply-replay.lua';
import bloom from '../lua/bloom.lua';
import stateInclude from '../lua/state.lua';
import { NONE, type State, type StateReader } from '../state.ts';
import { MARKER_MS, START_ALLOWANCE_MS, startMarker } from './marker.ts';
import type { Backlog, Outbox } from './outbox.ts';

const APPLY_REPLAY = new Script<0 | 1>(clock, stateInclude, bloom, applyReplay);

// Every reader waits for this script, so with more new keys than this a filter is dropped and built again.
const MAX_NEW_KEYS = 500;

/** A replay that has read the outbox, and has yet to be applied to Redis. */
export interface Replay {
  from: State;
  backlog: Backlog;
  startedAt: number;
  /** Of the next marker, if the replay has started one. */
  markerToken: string | undefined;
}

/** Turns the outbox's rows into deletions, Bloom bits and an entry of the log. Any number may run at once. */
export class Replayer {
  /** Of the last marker that this instance started. */
  markerToken: string | undefined;
  readonly #states: StateReader;
  readonly #outbox: Outbox;
  readonly #addressId: string;
  readonly #onFilterDropped: () => void;

  constructor(states: StateReader, outbox: Outbox, addressId: string, onFilterDropped: () => void) {
    this.#states = states;
    this.#outbox = outbox;
    this.#addressId = addressId;
    this.#onFilterDropped = onFilterDropped;
  }

  /** Reads what `from` lacks, and drops it from this instance's memory. */
  async read(from: State, renewsMarker: boolean): Promise<Replay> {
    const { runtime, log } = this.#states;
    let startedAt = runtime.now();
    const marking = renewsMarker && from.isOurs ? startMarker(this.#states, from).catch(ignoreOutage) : undefined;
    const markedAt = marking?.then(runtime.now);
    let [backlog, markerToken] = await Promise.all([this.#outbox.read(from), marking]);
    if (markerToken !== undefined && ((await markedAt) as number) - startedAt > START_ALLOWANCE_MS) {
      // The marker may have started too late to speak for that read.
      startedAt = runtime.now();
      backlog = await this.#outbox.read(from);
    }

    this.markerToken = markerToken ?? this.markerToken;
    if (!backlog.isComplete) log.restart();
    else if (log.epoch !== from.epoch) log.restart(from.epoch, backlog.position);
    else if (!isEmpty(backlog)) log.append({ from: from.head, to: backlog.position, change: toChange(backlog) });
    else if (log.position < from.head) log.restart(from.epoch, from.head);
    return { from, backlog, startedAt, markerToken: backlog.isComplete ? markerToken : undefined };
  }

  /** As `apply`, but with one plain command if nothing has changed. */
  async finish(replay: Replay): Promise<void> {
    const { redis, keys, runtime } = this.#states;
    const { from, backlog, startedAt, markerToken } = replay;
    if (!from.isOurs || !backlog.isComplete || !isEmpty(backlog)) await this.apply(replay);
    else if (markerToken !== undefined && runtime.now() - startedAt < MARKER_MS) {
      await redis.command('RENAME', [keys.nextMarker(markerToken), keys.marker]);
    }
  }

  /** False if Redis has changed so that the replay must start again. */
  async apply({ from, backlog, startedAt, markerToken }: Replay): Promise<boolean> {
    const { redis, keys, log, runtime } = this.#states;
    const changes = backlog.isComplete ? backlog : { caches: [], tags: [] };
    const growing = changes.caches.filter(({ mayAdd }) => mayAdd);
    const added = growing.filter(({ keys }) => keys !== null && keys.length <= MAX_NEW_KEYS);
    const dropped = growing.filter((cache) => !added.includes(cache));
    const filtersOf = ({ cache }: { cache: string }): string[] => [
      keys.bloom(cache, 'live'),
      keys.bloom(cache, 'next'),
    ];
    const newEpoch = backlog.isComplete ? '' : randomToken();
    const change = isEmpty(changes) ? '' : JSON.stringify(toChange(changes));

    const fixedKeys = [keys.state, keys.log, keys.marker, keys.nextMarker(markerToken ?? NONE), keys.v1State];
    const isApplied = await redis.runWithResend(
      APPLY_REPLAY,
      [...fixedKeys, ...added.flatMap(filtersOf), ...dropped.flatMap(filtersOf), ...keysToDelete(keys, changes)],
      [
        ...[from.epoch, from.position, newEpoch, backlog.position, backlog.cursor, Math.round(startedAt)],
        ...[this.#addressId, change, ...added.map(({ keys }) => (keys as string[]).map(hashesOf).join(' '))],
      ],
    );
    if (!isApplied) return false;

    this.#states.verifiedEpoch = newEpoch || from.epoch;
    if (newEpoch !== '' && log.epoch !== newEpoch) log.restart(newEpoch, backlog.position);
    const isReplaced = newEpoch !== '' && from.epoch !== NONE;
    if (isReplaced || dropped.length > 0) this.#onFilterDropped();
    if (isReplaced && !from.isOurs) runtime.logFault(new Fault('misconfigured', ANOTHER_DATABASE), {});
    return true;
  }
}

const ANOTHER_DATABASE =
  "Redis held another database's cache, which has been dropped. If this repeats, give each database its own BREAKWATER_PREFIX.";
