import { AsyncResource } from 'node:async_hooks';
import { unescape as percentDecode } from 'node:querystring';
import { LRUCache } from 'lru-cache';
import { createCache, type KeyValueCache, type Moment } from '../../shared/cache/create-cache.ts';
import { isKey } from '../../shared/cache/names.ts';
import { Batcher } from '../../shared/runtime/batcher.ts';
import { ignoreOutage } from '../../shared/runtime/fault.ts';
import { SharedCalls } from '../../shared/runtime/shared-call.ts';
import { hexDigest } from '../../shared/runtime/text.ts';
import { sleep } from '../../shared/runtime/time.ts';
import { RenderClaims } from './render-claims.ts';

/** Next asks for a year by default, for which an old build's pages would fill Redis. */
const LONGEST_MS = 7 * 86_400_000;
/** While Redis is down, an entry stays this long in the process that made it, so that a crowd does not render it. */
const OUTAGE_MS = 1000;
const PATH_MS = 86_400_000;
const MAX_ENTRY_BYTES = 4 * 2 ** 20;
/** How the tags start that Next makes of a path. Alone, it stands for any path. */
const PATH_TAG = '_N_T_';
const BATCHES = { what: 'A revalidation', maxBatchSize: 1000, maxRunning: 1000, maxPending: 10_000, timeoutMs: 60_000 };

/** When the work on an entry began. */
export interface Beginning {
  at: number;
  since: Moment;
}

/** Counts the entries that this process has begun to make, in any of its caches. */
let beginnings = 0;
/** Next tells both handlers in one tick. Done twice, a revalidation could end what had just been loaded again. */
const batchers = new WeakMap<KeyValueCache, Batcher<string[], void>>();

/** What both of Next's handlers do with a cache. None of it fails for want of Redis, but for an invalidation. */
export class Entries {
  readonly #cache: KeyValueCache;
  /** Without Redis there is no other process. */
  readonly #claims: RenderClaims | undefined;
  readonly #local = createCache();
  /** By key, the count of beginnings when Redis was last asked for it. */
  readonly #askedAt = new LRUCache<string, number>({ max: 10_000 });
  /** By tag. */
  readonly #revalidations: SharedCalls<void>;

  constructor(cache: KeyValueCache) {
    // A build needs no Redis, and must not take its data from the site that is live.
    this.#cache = process.env.NEXT_PHASE === 'phase-production-build' ? this.#local : cache;
    const { runtime, redis } = this.#cache.values.freshness;
    this.#claims = redis && new RenderClaims({ runtime, redis }, cache.values.policy.name);
    this.#revalidations = new SharedCalls(runtime, BATCHES.what, BATCHES.timeoutMs);
  }

  async getPage<Entry>(name: string, skipMemory = false): Promise<Entry | undefined> {
    return this.#get(await keyOf(name), skipMemory);
  }

  async claim(name: string): Promise<boolean> {
    return this.#claims?.take(await keyOf(name)) ?? true;
  }

  async release(name: string): Promise<void> {
    return this.#claims?.release(await keyOf(name));
  }

  /** Data is shared between paths, so it cannot have their tags. It is compared with when each was last revalidated. */
  async getData<Entry extends { beganAt: number }>(name: string, softTags: string[]): Promise<Entry | undefined> {
    // Next acts on its own revalidation at once. What it loaded before that was recorded would be ended by it.
    for (const tag of softTags) {
      const revalidation = this.#revalidations.running(tag);
      if (revalidation) await revalidation.result.catch(() => {});
    }
    const key = await keyOf(name);
    const entry = await this.#current(key, (skipMemory) => this.#get<Entry>(key, skipMemory));
    // A time must be on record before the entry is begun, or it would later seem to have ended that.
    if (entry === undefined) return void (await this.#anyRevalidatedAt().catch(ignoreOutage));
    const times = await Promise.all(softTags.map((tag) => this.#revalidatedAt(tag).catch(ignoreOutage)));
    return times.every((time) => time !== undefined && time < entry.beganAt) ? entry : undefined;
  }

  async begin(name: string): Promise<Beginning> {
    const at = Date.now();
    const since = await this.#cache.begin(await keyOf(name));
    beginnings++;
    return { at, since };
  }

  async set(name: string, entry: object, tags: string[], { since }: Beginning, seconds?: number): Promise<void> {
    const ttlMs = Math.floor(Math.min(LONGEST_MS, 1000 * (seconds ?? Number.POSITIVE_INFINITY)));
    if (ttlMs < 1) return;
    const [key, terms] = [await keyOf(name), { ttlMs, tags: tags.map(asWritten), maxBytes: MAX_ENTRY_BYTES }];
    const isOut = since.epoch === undefined && this.#cache.values.freshness.redis !== undefined;
    await (isOut ? this.#local : this.#cache)
      .set(key, entry, isOut ? { ...terms, ttlMs: Math.min(ttlMs, OUTAGE_MS) } : { ...terms, since })
      .catch((error: unknown) => this.#cache.runtime.logFault(error, { during: 'storing an entry of Next.js' }));
  }

  invalidate(tags: string[]): Promise<void> {
    const cache = this.#cache;
    const batcher =
      batchers.get(cache) ?? new Batcher(cache.runtime, { ...BATCHES, run: (all) => this.#invalidate(all) });
    batchers.set(cache, batcher);
    const done = batcher.add(tags);
    for (const tag of tags) void this.#revalidations.start(tag, () => done);
    return done;
  }

  async #invalidate(batch: string[][]): Promise<never[]> {
    const tags = [...new Set(batch.flat())];
    const times = await Promise.all(tags.filter((tag) => tag.startsWith(PATH_TAG)).map(timeKeyOf));
    // First, since a path's time is loaded from this one.
    if (times.length > 0) await this.#cache.invalidateTags(PATH_TAG);
    await this.#cache.invalidateTags([...times, ...tags.map(asWritten)]);
    return [];
  }

  async #get<Entry>(key: string, skipMemory: boolean): Promise<Entry | undefined> {
    return ((await this.#cache.get(key, { skipMemory })) ?? this.#local.values.peekFresh(key)) as Entry | undefined;
  }

  /** No earlier than the path's last revalidation. A time that is invalidated, expires or is evicted only gets later. */
  async #revalidatedAt(tag: string): Promise<number> {
    const key = await timeKeyOf(tag);
    const terms = { ttlMs: PATH_MS, staleMs: 0, tags: [key] };
    // Outside the loader, or each path's time would be invalidated with any other's.
    const load = AsyncResource.bind(() => this.#anyRevalidatedAt(true));
    return this.#current(key, (skipMemory) => this.#cache.getOrSet(key, load, { ...terms, skipMemory }));
  }

  #anyRevalidatedAt(skipMemory = false): Promise<number> {
    async function now(): Promise<number> {
      const time = Date.now();
      // So that what is begun next has a later time.
      await sleep(2);
      return time;
    }
    return this.#cache.getOrSet('revalidated', now, { ttlMs: LONGEST_MS, staleMs: 0, tags: [PATH_TAG], skipMemory });
  }

  /** Memory may be a second behind, and an entry that was made from such a copy would stay behind for good. */
  async #current<Value>(key: string, read: (skipMemory: boolean) => Promise<Value>): Promise<Value> {
    const count = beginnings;
    const value = await read(this.#askedAt.get(key) !== count);
    if (value === undefined) this.#askedAt.delete(key);
    else this.#askedAt.set(key, count);
    return value;
  }
}

async function keyOf(name: string): Promise<string> {
  return isKey(name) ? name : `next ${await hexDigest('SHA-256', JSON.stringify(name))}`;
}

/** It is also a tag, in which a colon would start a family. */
function timeKeyOf(tag: string): Promise<string> {
  return keyOf(`revalidated ${tag.replaceAll(':', ' ')}`);
}

/** Next percent-encodes what is not ASCII in a tag, and a trigger in PostgreSQL does not. */
function asWritten(tag: string): string {
  return tag.replace(/(%[89A-F][\dA-F])+/g, (run) => percentDecode(run));
}
