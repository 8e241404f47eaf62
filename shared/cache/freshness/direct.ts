import clock from '../../redis/clock.lua';
import type { Redis } from '../../redis/redis.ts';
import { Script } from '../../redis/script.ts';
import { ignoreOutage } from '../../runtime/fault.ts';
import { randomToken } from '../../runtime/ids.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import { type Invalidation, NOTHING, toChange } from '../changes.ts';
import { CacheKeys, MAX_KEYS_PER_CALL } from '../keys.ts';
import invalidate from '../lua/invalidate.lua';
import state from '../lua/state.lua';
import { Freshness } from './freshness.ts';
import { NONE, Shard, type State, type Trust } from './shard.ts';

const INVALIDATE = new Script<number>(clock, state, invalidate);
// To outrun these, a value would have to pass through as many loaders, each in the moment between two shards.
const MAX_ROUNDS = 8;

/** For a cache without PostgreSQL. Redis has the only record of a change, so whatever it holds counts as fresh. */
export class DirectFreshness extends Freshness {
  readonly shards: DirectShard[];

  constructor(runtime: Runtime, redis: Redis) {
    super(runtime, redis);
    this.shards = redis.shards.map((_, shard) => new DirectShard(this, new CacheKeys(redis, 'kv', shard)));
  }

  async publish(invalidation: Invalidation): Promise<void> {
    // A loader may have made a value in a shard that had heard, of one in a shard that had not.
    // So all hear again, until none has had anything to delete.
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const found = await Promise.all(this.shards.map((shard) => shard.invalidate(invalidation)));
      if (this.shards.length === 1 || !found.includes(true)) return;
    }
  }
}

/** Nothing can bring back the invalidations that Redis has lost, so an instance that sees it go back ends its epoch. */
class DirectShard extends Shard {
  #newestHead = 0;
  #lostEpoch = NONE;
  readonly #all: DirectFreshness;

  constructor(all: DirectFreshness, keys: CacheKeys) {
    super(all, keys);
    this.#all = all;
  }

  /** Says whether it may have deleted anything. */
  async invalidate(invalidation: Invalidation): Promise<boolean> {
    try {
      const hasDeleted = await this.#send(invalidation);
      if (!(await this.read([], [], true)).isFresh) this.log.restart();
      return hasDeleted;
    } catch (error) {
      this.log.restart();
      throw error;
    }
  }

  override async readState(...asked: Parameters<Shard['readState']>): Promise<State> {
    const knownHead = this.#newestHead;
    const state = await super.readState(...asked);
    const isBehind = state.head < knownHead;
    this.#newestHead = Math.max(this.#newestHead, state.head);
    // A replica may only be late.
    if (state.isForked || (isBehind && state.isFromLeader)) this.#lostEpoch = state.epoch;
    return isBehind || state.epoch === this.#lostEpoch ? { ...state, isOurs: false } : state;
  }

  protected owns(): boolean {
    return true;
  }

  protected async verify({ isOurs, epoch }: State): Promise<Trust> {
    if (isOurs) return 'fresh';
    if (epoch !== NONE && epoch !== this.#lostEpoch) return 'repaired';
    // Others may have gone back with it, and their next readers may not know how far they had got.
    const others = this.#newestHead > 0 ? this.#all.shards.filter((one) => one !== this) : [];
    await Promise.all([this.#send(NOTHING), ...others.map((other) => other.#endEpochIfLost().catch(ignoreOutage))]);
    return 'repaired';
  }

  async #endEpochIfLost(): Promise<void> {
    const { epoch } = await this.readState({ fromLeader: true, withLog: true });
    if (epoch !== NONE && epoch === this.#lostEpoch) await this.#send(NOTHING);
  }

  async align(): Promise<void> {}

  protected async catchUp(): Promise<void> {}

  async #send(invalidation: Invalidation): Promise<boolean> {
    const { redis, keys } = this;
    const [deleted, change] = [keys.toDelete(invalidation), JSON.stringify(toChange(invalidation))];
    const perCall = keys.shardCount > 1 ? MAX_KEYS_PER_CALL : Number.POSITIVE_INFINITY;
    let hasDeleted = false;
    const onResend = (): void => {
      hasDeleted = true;
    };
    do {
      const declared = [keys.state, keys.log, ...deleted.splice(0, perCall)];
      const args = [randomToken(), change, this.#lostEpoch, this.#newestHead];
      if ((await redis.runWithResend(INVALIDATE, declared, args, onResend)) > 0) hasDeleted = true;
    } while (deleted.length > 0);
    return hasDeleted;
  }
}
