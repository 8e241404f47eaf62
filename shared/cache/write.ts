// A value that is set, and not loaded: check that it is not out of date, store it, and tell the other instances.
import { Fault, ignoreOutage } from '../runtime/fault.ts';
import { randomToken } from '../runtime/ids.ts';
import type { Cache } from './cache.ts';
import { setTag } from './changes.ts';
import type { Version } from './invalidation-log.ts';
import { toStored } from './loader.ts';
import { checkNumbers } from './options.ts';

/** Where one key's invalidations stood. It has no epoch if Redis could not say. */
export interface Moment {
  readonly name: string;
  readonly epoch: string | undefined;
  readonly version: Version;
}

export interface SetOptions {
  /** A minute by default. */
  ttlMs?: number;
  /** Up to 128. */
  tags?: string[];
  /** From `begin`. The value is not stored if the key was set, or it or one of its tags invalidated, after that. */
  since?: Moment;
  /** 1 MB by default, and 4 MB at most. */
  maxBytes?: number;
}

export async function begin(cache: Cache<unknown>, key: string): Promise<Moment> {
  const { name, shard, log } = cache.reader.want(key);
  const { version } = log;
  const read = await cache.freshness.shards[shard]?.read([], [], true).catch(ignoreOutage);
  return read?.isFresh
    ? { name, epoch: read.state.epoch, version: read.state.version }
    : { name, epoch: undefined, version };
}

export async function write(cache: Cache<unknown>, key: string, value: unknown, options: SetOptions): Promise<boolean> {
  const { freshness, reader, policy } = cache;
  const { ttlMs = 60_000, tags = [], maxBytes, since } = options;
  checkNumbers(policy.name, { ttlMs, maxBytes: maxBytes ?? 1 });
  const lifetime = { freshMs: ttlMs, staleMs: 0 };
  const wanted = reader.want(key, {
    load: async () => value,
    tags,
    lifetime: () => lifetime,
    maxBytes,
    staleIfErrorMs: 0,
  });
  if (value === undefined)
    throw new Fault('invalid_input', 'Undefined cannot be cached. To remove a key, invalidate it.');
  if (since !== undefined && since?.name !== wanted.name) {
    throw new Fault('invalid_input', '"since" must be what begin() gave, once awaited, for the same key.');
  }
  const stored = toStored(policy, wanted, value, freshness.runtime.now());
  if (stored instanceof Fault) throw stored;
  const token = randomToken();
  const announcement = { caches: [], tags: [setTag(wanted.name, token)] };

  if (freshness.shards.length === 0) {
    const { log } = wanted;
    if (since && log.hasChangedSince(since.version, [wanted.name, ...stored.tags])) return false;
    const announcing = freshness.publish(announcement);
    reader.keep('memory', wanted, stored, { version: log.version, readAt: freshness.runtime.now() });
    return announcing.then(() => true);
  }

  const { epoch } = since ?? (await begin(cache, key));
  if (epoch === undefined && !since) throw new Fault('store_unavailable', "The cache's stores are out of reach.");
  if (epoch === undefined) return false;
  const { entries } = reader.inShard(wanted);
  if (!(await entries.store(wanted, stored, { epoch, version: since?.version }, { token, isLease: false })))
    return false;
  await freshness.publish(announcement);
  return true;
}
