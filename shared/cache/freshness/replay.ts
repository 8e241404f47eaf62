import clock from '../../redis/clock.lua';
import { Script } from '../../redis/script.ts';
import { randomToken } from '../../runtime/ids.ts';
import { bloomHasher } from '../bloom.ts';
import { isEmpty, NOTHING, toChange } from '../changes.ts';
import apply from '../lua/apply-replay.lua';
import bloom from '../lua/bloom.lua';
import state from '../lua/state.lua';
import type { Backlog } from './outbox-table.ts';
import { NONE, type Shard, type State } from './shard.ts';

const APPLY_REPLAY = new Script<0 | 1>(clock, state, bloom, apply);

// Every reader waits for this script, so with more new keys than this a filter is dropped and built again.
const MAX_NEW_KEYS = 500;

/** A replay that has read the outbox, and has yet to be applied to Redis. */
export interface Replay {
  from: State;
  backlog: Backlog;
  startedAt: number;
  /** Of the next marker, if the replay has started one. */
  markerToken?: string;
}

/** Turns the outbox's rows into deletions, Bloom bits and an entry of the log. Undefined if it must start again. */
export async function applyReplay(
  { redis, keys }: Shard,
  replay: Replay,
  addressId: string,
): Promise<{ epoch: string; hasDroppedFilter: boolean } | undefined> {
  const { from, backlog, startedAt, markerToken = NONE } = replay;
  const changes = backlog.isComplete ? backlog : NOTHING;
  const growing = changes.caches.filter(({ mayAdd }) => mayAdd);
  const added = growing.filter(({ keys }) => keys !== null && keys.length <= MAX_NEW_KEYS);
  const dropped = growing.filter((cache) => !added.includes(cache));
  const filters = [...added, ...dropped].flatMap(({ cache }) => [keys.bloom(cache, 'live'), keys.bloom(cache, 'next')]);
  const newEpoch = backlog.isComplete ? '' : randomToken();
  const change = isEmpty(changes) ? '' : JSON.stringify(toChange(changes));
  const step = [from.epoch, from.position, newEpoch, backlog.position, backlog.cursor, Math.round(startedAt)];
  const newKeys = added.map((one) => keys.own(one.cache, one.keys ?? []));
  const hashes = await Promise.all(newKeys.map(async (own) => own.map(await bloomHasher()).join(' ')));
  const sets = keys.setsIn(changes);

  const isApplied = await redis.runWithResend(
    APPLY_REPLAY,
    [keys.state, keys.log, keys.marker, keys.nextMarker(markerToken), ...filters, ...sets, ...keys.toDelete(changes)],
    [...step, addressId, change, sets.length, ...hashes],
  );
  return isApplied ? { epoch: newEpoch || from.epoch, hasDroppedFilter: dropped.length > 0 } : undefined;
}
