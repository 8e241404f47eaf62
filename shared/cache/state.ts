import type { Redis } from '../redis/redis.ts';
import { Fault, isOutage, Refusal } from '../runtime/fault.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { InvalidationLog, LogEntry, Version } from './invalidation-log.ts';
import type { CacheKeys } from './keys.ts';

/** The epoch and cursor of a Redis that has no state. */
export const NONE = '-';
// The log can be 32 KB, so a busy instance does not fetch it with every lookup.
const LOG_EVERY_MS = 500;

/** The cache's state in Redis (see state.lua), and the values that one MGET brought with it. */
export interface State {
  epoch: string;
  position: number;
  head: number;
  replayedAt: number;
  cursor: string;
  /** False if Redis has no state, or if it may have been filled from another database. */
  isOurs: boolean;
  marker: string | null;
  isRenewing: boolean;
  v1State: string | null;
  values: (string | null)[];
  /** What the values are as new as. */
  version: Version;
  sentAt: number;
  isFromLeader: boolean;
}

export interface Asking {
  /** On Upstash a replica may answer otherwise. */
  fromLeader?: boolean;
  withLog?: boolean;
}

/** Reads keys together with the state, in one command, and keeps this instance's invalidation log up to date. */
export class StateReader {
  /** An epoch that this instance has checked against its own database. */
  verifiedEpoch: string | undefined;
  readonly redis: Redis;
  readonly keys: CacheKeys;
  readonly log: InvalidationLog;
  readonly runtime: Runtime;
  readonly #addressId: string | undefined;
  #logAskedAt = 0;

  constructor(runtime: Runtime, redis: Redis, keys: CacheKeys, log: InvalidationLog, addressId?: string) {
    this.runtime = runtime;
    this.redis = redis;
    this.keys = keys;
    this.log = log;
    this.#addressId = addressId;
  }

  async read(wanted: string[], { fromLeader = false, withLog = false }: Asking): Promise<State> {
    const { keys, log } = this;
    const [sentAt, { generation }] = [this.runtime.now(), log];
    const asksLog = withLog || Math.abs(sentAt - this.#logAskedAt) >= LOG_EVERY_MS;
    if (asksLog) this.#logAskedAt = sentAt;
    const asked = [keys.state, keys.marker, keys.renewing, keys.v1State, ...(asksLog ? [keys.log] : []), ...wanted];
    const [text, marker = null, renewing, v1State = null, ...values] = await this.#getMany(asked, fromLeader);
    const entries = asksLog ? (values.shift() ?? '') : undefined;

    const [epoch = NONE, position = 0, head = 0, replayedAt = 0, cursor = NONE, addresses = ''] =
      text?.split(' ') ?? [];
    const isBound = this.#addressId === undefined || addresses.split(',').includes(this.#addressId);
    const isOurs = epoch !== NONE && (isBound || epoch === this.verifiedEpoch);
    // A slow reply must not bring back an epoch that has ended since it was asked for.
    if (isOurs && epoch !== log.epoch && generation === log.generation) log.restart(epoch, +head);
    const isFollowed = isOurs && epoch === log.epoch;
    if (isFollowed && entries !== undefined && +head > log.position) this.#follow(entries, +head);

    return {
      epoch,
      position: +position,
      head: +head,
      replayedAt: +replayedAt,
      cursor,
      isOurs,
      marker,
      isRenewing: renewing !== null,
      v1State,
      values,
      version: { generation: isFollowed ? log.generation : -1, position: +position },
      sentAt,
      isFromLeader: fromLeader,
    };
  }

  #follow(entries: string, head: number): void {
    const { log } = this;
    for (const line of entries.split('\n')) {
      const [, from, to, change] = /^(\d+) (\d+) \d+ (.*)$/s.exec(line) ?? [];
      if (change === undefined || Number(to) <= log.position) continue;
      log.append({ from: Number(from), to: Number(to), change: JSON.parse(change) } satisfies LogEntry);
    }
    if (log.position < head) log.restart(log.epoch, head);
  }

  /** A call that fails quickly, as when its reply is lost, is sent once more. */
  async #getMany(keys: string[], fromLeader: boolean): Promise<(string | null)[]> {
    const { redis, runtime } = this;
    if (redis.guard.shouldAvoid()) throw new Fault('store_unavailable', 'Redis just failed.');
    const send = (): Promise<(string | null)[]> =>
      fromLeader ? redis.readFromLeader('MGET', keys) : redis.command('MGET', keys);
    const sentAt = runtime.now();
    return send().catch((error: unknown) => {
      const isQuick = runtime.now() - sentAt <= runtime.settings.timeoutMs / 2;
      if (isOutage(error) && !(error instanceof Refusal) && isQuick) return send();
      throw error;
    });
  }
}
