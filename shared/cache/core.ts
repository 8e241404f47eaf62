import type { Database } from '../postgres/database.ts';
import type { Redis } from '../redis/redis.ts';
import { Fault } from '../runtime/fault.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { sleep } from '../runtime/time.ts';
import type { Stores } from '../stores.ts';
import { Feed } from './feed.ts';
import { Freshness } from './freshness.ts';
import { HotKeys } from './hot-keys.ts';
import { CacheKeys } from './keys.ts';
import { Memory } from './memory.ts';
import { Outbox } from './outbox.ts';

/** What all of an instance's caches share: one memory, one feed and one budget. */
export class CacheCore implements Stores {
  readonly runtime: Runtime;
  readonly redis: Redis;
  readonly database: Database;
  readonly keys: CacheKeys;
  readonly memory: Memory;
  readonly feed: Feed;
  readonly outbox: Outbox;
  readonly freshness: Freshness;
  readonly hotKeys: HotKeys;
  #nextLoadAt = 0;

  constructor(stores: Stores) {
    this.runtime = stores.runtime;
    this.redis = stores.redis;
    this.database = stores.database;
    this.keys = new CacheKeys(stores.redis);
    this.memory = new Memory(stores.runtime.settings.memoryMb * 2 ** 20);
    this.feed = new Feed(this.memory);
    this.outbox = new Outbox(stores, this.keys);
    this.freshness = new Freshness(stores, this.keys, this.feed, this.outbox);
    this.hotKeys = new HotKeys(stores, this.keys);
  }

  /** Serverless has no timers between requests, so readers set off the background work that is due. */
  keepUp(now: number): void {
    if (now >= this.freshness.pollAt) this.runtime.defer('reading the change feed', this.freshness.poll());
    if (now >= this.hotKeys.reportAt && !this.freshness.redisDown.holds(now)) {
      this.runtime.defer('reporting hot keys', this.hotKeys.report());
    }
  }

  async invalidate(cache: string | null, keys: string[] | null, tags: string[]): Promise<void> {
    await this.outbox.record(cache, keys, tags);
    await this.freshness.settle();
  }

  /** Spaces out the loads that go round Redis and its budget. */
  async awaitLoadBudget(maxWaitMs: number): Promise<void> {
    const { now, settings } = this.runtime;
    const waitMs = Math.max(0, this.#nextLoadAt - now());
    if (waitMs > maxWaitMs) throw new Fault('overloaded', "This instance's budget of loads is spent.");
    this.#nextLoadAt = now() + waitMs + 1000 / settings.instanceLoadsPerSecond;
    if (waitMs > 0) await sleep(waitMs);
  }
}
