// What a read asks for, and what it gets.
import type { InvalidationLog } from './invalidation-log.ts';
import type { Lifetime } from './options.ts';

/** Who answered, from best to worst. `stale` is a copy that could not be validated. */
const TIERS = ['memory', 'redis', 'database', 'stale', 'fallback'] as const;
export type Tier = (typeof TIERS)[number];
type Counters = Record<Tier, string>;
export const COUNTERS = Object.fromEntries(TIERS.map((tier) => [tier, `reads{tier="${tier}"}`])) as Counters;

export interface Read<Value> {
  /** Undefined if the key is absent. */
  readonly value: Value | undefined;
  readonly tier: Tier;
  /** The reload that this read set off behind an expired value. */
  readonly refresh?: Promise<unknown>;
}

/** With the value's tags, which its reader may not have known. */
export type Answer<Value> = Read<Value> & { tags?: string[] };

export interface ReadOptions {
  /** Ask Redis even if memory has the key, and so see every write that has been acknowledged. */
  skipMemory?: boolean;
  meter?: {
    /** Called before a load, and never for a value that memory or Redis has. It may throw to refuse the read. */
    admit(): void;
    /** Called with the number of keys that reached the loader or were unknown, and a tenth for `skipMemory`. */
    charge(count: number): void;
  };
}

/** A loader that comes with the read, as in `getOrSet`, in place of the cache's own. One read calls it once at most. */
export interface InlineLoader<Value> {
  /** `previous` is memory's copy, however old. */
  load(previous: Value | undefined): Promise<Value | undefined>;
  tags: string[];
  /** More tags, which are known only from the value. */
  tagsOf?(value: Value): string[];
  /** 1 MB by default, and 4 MB at most. */
  maxBytes?: number;
  lifetime(value: Value | undefined): Lifetime;
  /** How long past its lifetime a copy may stand in for a load that fails. */
  staleIfErrorMs: number;
}

/** One key on its way through the tiers. */
export interface Wanted<Value = unknown> {
  key: string;
  name: string;
  shard: number;
  log: InvalidationLog;
  /** With their families. */
  tags: string[];
  /** Those that it was last seen to be stored with. Asking for them beside it saves a second command. */
  likelyTags?: string[];
  /** It is only looked up, and never loaded. */
  isPassive?: boolean;
  /** Refresh a value that expires within this time. */
  aheadMs: number;
  fromLeader: boolean;
  isForLoader: boolean;
  inline?: InlineLoader<Value>;
  meter?: ReadOptions['meter'];
}

/** A value as Redis and memory keep it. Its times are on the clock of the instance that loaded it. */
export interface Stored {
  /** Undefined for a key that is absent. */
  text: string | undefined;
  tags: string[];
  freshUntil: number;
  expiresAt: number;
}

export function worstTier(reads: readonly { tier: Tier }[]): Tier {
  return TIERS[Math.max(0, ...reads.map(({ tier }) => TIERS.indexOf(tier)))] as Tier;
}
