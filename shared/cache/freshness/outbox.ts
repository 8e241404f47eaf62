import { sleep, within } from '../../runtime/time.ts';
import type { Stores } from '../../stores.ts';
import type { Invalidation } from '../changes.ts';
import { CacheKeys } from '../keys.ts';
import { Freshness } from './freshness.ts';
import { MAX_LAG_MS, markerOf, OutboxShard } from './outbox-shard.ts';
import { OutboxTable } from './outbox-table.ts';

/** Keeps Redis within two seconds of PostgreSQL. Writers replay the outbox at once, and readers when the marker is old. */
export class OutboxFreshness extends Freshness {
  readonly shards: OutboxShard[];
  readonly table: OutboxTable;

  constructor(stores: Stores, onFilterDropped: () => void) {
    const { runtime, redis } = stores;
    super(runtime, redis);
    this.table = new OutboxTable(stores);
    this.shards = redis.shards.map(
      (_, shard) => new OutboxShard(this, new CacheKeys(redis, 'cache', shard), onFilterDropped),
    );
  }

  async publish(invalidation: Invalidation): Promise<void> {
    await this.table.record(invalidation);
    await this.settle();
  }

  /** Call after committing a write to an attached table, to cut its bound from 3 s to 1 s, and to 0 on this instance. */
  async settle(): Promise<void> {
    const { runtime } = this;
    const committedAt = runtime.now();
    const settleShard = (shard: OutboxShard): Promise<void> =>
      shard.replay().catch(async (error: unknown) => {
        runtime.logFault(error, { during: 'replaying a write' });
        // Until no marker from before the commit is left.
        await sleep(committedAt + MAX_LAG_MS + 1 - runtime.now());
        shard.log.restart();
      });
    await runtime.complete(() => Promise.all(this.shards.map(settleShard)));
  }

  /** As `settle`, for a reply that must not wait for the cache. If the stores are slow or down, the bound stays 3 s. */
  async trySettle(): Promise<void> {
    const { runtime, shards, table } = this;
    if (shards.every(({ redis }) => redis.guard.shouldAvoid()) || table.database.guard.shouldAvoid()) return;
    const replay = this.replay();
    runtime.defer('replaying a write', replay);
    await within(replay, runtime.settings.timeoutMs / 4, 'A replay').catch(() => {});
  }

  /** Makes every instance drop its trust in every cached value, as is needed after a restore that left no trace. */
  async disown(): Promise<void> {
    await this.table.startLineage();
    await this.settle();
  }

  async replay(): Promise<void> {
    await Promise.all(this.shards.map((shard) => shard.replay()));
  }

  /** How long ago the last complete replay began, or null if Redis knows of none. */
  async replayLagMs(): Promise<number | null> {
    const states = await Promise.all(this.shards.map((shard) => shard.readState()));
    const lags = states.map((state) => state.sentAt - Math.max(state.replayedAt, markerOf(state)?.startedAt ?? 0));
    return states.every(({ isOurs }) => isOurs) ? Math.round(Math.max(0, ...lags)) : null;
  }
}
