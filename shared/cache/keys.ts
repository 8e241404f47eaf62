import type { Redis } from '../redis/redis.ts';
import { type Invalidation, namesIn, splitTag } from './changes.ts';
import { nameOf, shardOf, splitName, wideTagsOf } from './names.ts';

/** With a call's other keys and terms, this stays under the 4,000 arguments that every Redis takes. */
export const MAX_KEYS_PER_CALL = 3000;

/** Every Redis key of one shard of the cache. On a cluster they share a slot. All of them expire. */
export class CacheKeys {
  /** See state.lua. */
  readonly state: string;
  /** The invalidations of the last ten seconds. */
  readonly log: string;
  /** Exists while every change that is over two seconds old has been applied. */
  readonly marker: string;
  /** Exists for a second after an instance has set out to renew the marker. */
  readonly renewing: string;
  /** The fleet's loads in the current second. */
  readonly budget: string;
  readonly redis: Redis;
  readonly shardCount: number;
  readonly #shard: number;
  readonly #domain: string;

  /** Caches with an outbox and those without follow different rules, so each kind has a domain of its own. */
  constructor(redis: Redis, domain: 'cache' | 'kv', shard: number) {
    this.redis = redis.shards[shard] as Redis;
    this.shardCount = redis.shards.length;
    this.#shard = shard;
    this.#domain = domain;
    this.state = this.#key('state');
    this.log = this.#key('log');
    this.marker = this.#key('marker');
    this.renewing = this.#key('renewing');
    this.budget = this.#key('budget');
  }

  /** Those of a cache's keys whose entries are in this shard. */
  own(cache: string, keys: string[]): string[] {
    return keys.filter((key) => this.#has(nameOf(cache, key)));
  }

  /** The entries that it names, and the tags. A key's name counts as a tag, so other values can depend on one row. */
  toDelete(invalidation: Invalidation): string[] {
    const names = namesIn(invalidation);
    const ended = namesIn({ ...invalidation, tags: invalidation.tags.filter((tag) => !splitTag(tag)[1]) });
    const entries = ended.filter((name) => this.#has(name)).map((name) => this.entry(...splitName(name)));
    return [...entries, ...this.tags([...names, ...wideTagsOf(names)])];
  }

  /** For each `set` that it announces in this shard: its receipt, and its entry. */
  setsIn({ tags }: Invalidation): string[] {
    return tags
      .map(splitTag)
      .flatMap(([name, token]) =>
        token && this.#has(name) ? [this.receipt(token), this.entry(...splitName(name))] : [],
      );
  }

  /** Shows a replay that Redis has not lost a `set`. */
  receipt(token: string): string {
    return this.#key('receipt', token);
  }

  /** A value, an absence, or the lease on loading it: see entry.lua. */
  entry(cache: string, key: string): string {
    return this.#key('entry', cache, key);
  }

  /** Each holds a random token that entries are stamped with. Deleting it invalidates them all. */
  tags(tags: string[]): string[] {
    return tags.map((tag) => this.#key('tag', tag));
  }

  /** A marker whose two seconds are running, while its replay is still under way. */
  nextMarker(token: string): string {
    return this.#key('marker', token);
  }

  bloom(cache: string, part: 'live' | 'next' | 'progress'): string {
    return this.#key('bloom', cache, part);
  }

  /** Whether the name can be that of an entry in this shard. */
  #has(name: string): boolean {
    return /^[\w.-]+:(?!\*$)/.test(name) && shardOf(name, this.shardCount) === this.#shard;
  }

  #key(kind: string, ...ids: string[]): string {
    return `${this.redis.key(this.#domain, kind, ...ids).slice(0, -1)}2`;
  }
}
