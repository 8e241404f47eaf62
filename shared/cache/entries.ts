// A hit is one MGET, and runs no script. Scripts lease, fill and store. See entry.lua for the format.
import clock from '../redis/clock.lua';
import type { Redis } from '../redis/redis.ts';
import { Script } from '../redis/script.ts';
import { CommandFault } from '../runtime/fault.ts';
import { randomToken } from '../runtime/ids.ts';
import { lru } from '../runtime/lru.ts';
import { bloomHasher } from './bloom.ts';
import type { Shard, State } from './freshness/shard.ts';
import type { Version } from './invalidation-log.ts';
import { MAX_KEYS_PER_CALL } from './keys.ts';
import bloom from './lua/bloom.lua';
import entry from './lua/entry.lua';
import fill from './lua/fill.lua';
import lease from './lua/lease.lua';
import state from './lua/state.lua';
import store from './lua/store.lua';
import { nameOf } from './names.ts';
import type { Policy } from './options.ts';
import type { Stored, Wanted } from './wanted.ts';

export type Refused = 'changed' | 'unknown' | 'over_budget';

const LEASE = new Script<([Refused] | ['leased', stamp: string, lacksFilter: 0 | 1])[]>(clock, entry, bloom, lease);
const FILL = new Script<(0 | 1)[]>(clock, entry, fill);
const STORE = new Script<0 | 1>(clock, state, entry, store);

const ENTRY = /^((\S+) \S+ (\d+))\n(?:(value|absent) (\d+) (\d+)\n)?/;
// Upstash takes 10 MB a request, and text can treble as UTF-8.
const MAX_FILL_LENGTH = 2_000_000;
// A tag is given this much longer than it needs, so that most fills need not touch it.
const TAG_SLACK_MS = 3_600_000;

interface Entry {
  wanted: Wanted;
  header: string;
  stamp: string;
  /** Those that it lists, or else the reader's. */
  tags: string[];
  /** Where the log stood when it was stamped, if it lists its tags. */
  position: number | undefined;
  leaseUntil: number;
  stored: Stored | undefined;
}

/** What a lookup says about one key. */
export interface Found {
  wanted: Wanted;
  stored: Stored | undefined;
  /** Some reader is loading it. */
  isLeased: boolean;
  isFresh: boolean;
  epoch: string;
  version: Version;
  readAt: number;
  /** What a lease has to go by: a valid entry's stamp and tags, or else the reader's tags, of which Redis may lack some. */
  seen: { header: string; stamp: string | undefined; tags: string[]; tokens: Tokens };
}

type Tokens = Map<string, string | null>;

export interface Lease {
  found: Found;
  token: string;
  stamp: string;
  lacksFilter: boolean;
}

export type Fill = [Lease, Stored | undefined];
type Terms = Pick<Policy<unknown>, 'name' | 'version' | 'timeoutMs' | 'bloom'>;

/** One cache's entries in one shard. */
export class Entries {
  readonly #shard: Shard;
  readonly #policy: Terms;
  /** Values with new tags take a script each. */
  readonly #pipelined: Redis;
  /** By a tag and its token: until when this instance has made the tag last. */
  readonly #tagsLastUntil = lru<number>(1000);

  constructor(shard: Shard, policy: Terms) {
    this.#shard = shard;
    this.#policy = policy;
    this.#pipelined = shard.redis.pipelined();
  }

  async lookUp(batch: Wanted[]): Promise<Found[]> {
    const [shard, { name }] = [this.#shard, this.#policy];
    const tags = [...new Set(batch.flatMap(({ tags, likelyTags = [] }) => [...tags, ...likelyTags]))];
    const again = (): Promise<Found[]> => inHalves(batch, (half) => this.lookUp(half));
    if (tags.length > MAX_KEYS_PER_CALL) return again();
    try {
      // What a loader makes of a value may be stored in another shard, which may be ahead of this one.
      if (batch.some(({ isForLoader }) => isForLoader)) await shard.align();
      const fromLeader = batch.some(({ fromLeader }) => fromLeader);
      let { state, isFresh } = await shard.read(
        [...batch.map(({ key }) => shard.keys.entry(name, key)), ...shard.keys.tags(tags)],
        [...batch.map(({ name }) => name), ...tags],
        fromLeader,
      );
      const tokens: Tokens = new Map(tags.map((tag, at) => [tag, state.values[batch.length + at] ?? null]));
      const entries = batch.map((wanted, at) => parse(name, wanted, state.values[at] ?? ''));
      const doubted = entries.filter((entry) => !isUntouched(shard, state, entry)).flatMap(({ tags }) => tags);
      const unread = [...new Set(doubted.filter((tag) => !tokens.has(tag)))];
      if (unread.length > MAX_KEYS_PER_CALL) return await again();
      if (unread.length > 0) {
        const second = await shard.read(shard.keys.tags(unread), unread, fromLeader);
        for (const [at, tag] of unread.entries()) tokens.set(tag, second.state.values[at] ?? null);
        isFresh &&= second.isFresh;
      }
      return entries.map((entry) => this.#judge(entry, state, tokens, isFresh));
    } catch (error) {
      // Upstash refuses a reply of over 10 MB, and sizes are not known before it is asked.
      if (!(error instanceof CommandFault && /\bsize\b/.test(error.message)) || batch.length === 1) throw error;
      return again();
    }
  }

  #judge(entry: Entry, state: State, tokens: Tokens, isFresh: boolean): Found {
    const { wanted, header, stamp, tags, stored } = entry;
    const { epoch, version, sentAt: readAt } = state;
    const [itsVersion, itsEpoch, ...stamped] = (stamp.split('|', 1)[0] as string).split('.');
    const isValid =
      state.isOurs &&
      itsVersion === String(this.#policy.version) &&
      itsEpoch === epoch &&
      stamped.length === tags.length &&
      tags.every((tag, at) => !tokens.has(tag) || tokens.get(tag) === stamped[at]) &&
      (tags === wanted.tags || wanted.tags.every((tag) => tags.includes(tag)));
    const now = this.#shard.runtime.now();
    // An entry with no body is all lease, and Redis expires it.
    const isLeased = isValid && (stored === undefined || entry.leaseUntil > now);
    const seen = { header, stamp: isValid ? stamp : undefined, tags: isValid ? tags : wanted.tags, tokens };
    const isLive = isValid && stored !== undefined && stored.expiresAt > now;
    return { wanted, stored: isLive ? stored : undefined, isLeased, isFresh, epoch, version, readAt, seen };
  }

  async lease(batch: Found[]): Promise<(Lease | Refused)[]> {
    const { redis, keys, runtime } = this.#shard;
    const { name, timeoutMs, bloom } = this.#policy;
    const unstamped = batch.filter(({ seen }) => seen.stamp === undefined);
    const missingTags = [...new Set(unstamped.flatMap(({ seen }) => seen.tags.filter((tag) => !seen.tokens.get(tag))))];
    if (missingTags.length > MAX_KEYS_PER_CALL) return inHalves(batch, (half) => this.lease(half));
    const hashesOf = bloom && (await bloomHasher());
    const plans = batch.flatMap(({ wanted, stored, epoch, version, seen }) => {
      const tokens = seen.tags.map((tag) => seen.tokens.get(tag) ?? `#${missingTags.indexOf(tag) + 1}`);
      const listed = wanted.inline && seen.tags.length > 1 ? `|${version.position}${listOf(seen.tags)}` : '';
      const stamp = seen.stamp ?? [this.#policy.version, epoch, ...tokens].join('.') + listed;
      return [seen.header, stamp, hashesOf && !stored ? hashesOf(wanted.key) : ''];
    });
    const token = randomToken();
    const leaseMs = timeoutMs + runtime.settings.timeoutMs;
    // A filter may refuse only keys that were looked up in its own epoch.
    const epochs = [...new Set(batch.map(({ epoch }) => epoch))].join();
    const loads = Math.max(1, batch.filter(({ wanted }) => wanted.inline).length);
    const entries = batch.map(({ wanted }) => keys.entry(name, wanted.key));
    const outcomes = await redis.runWithResend(
      LEASE,
      [keys.budget, keys.bloom(name, 'live'), ...entries, ...keys.tags(missingTags)],
      [
        token,
        leaseMs,
        Math.round(runtime.now() + leaseMs),
        epochs,
        runtime.settings.fleetLoadsPerSecond / keys.shardCount,
        loads,
        ...plans,
      ],
    );
    return outcomes.map((outcome, at) =>
      outcome[0] === 'leased'
        ? { found: batch[at] as Found, token, stamp: outcome[1], lacksFilter: outcome[2] === 1 }
        : outcome[0],
    );
  }

  /** Gives the leases that still held. One with nothing to store is given back. */
  async fill(fills: Fill[]): Promise<Lease[]> {
    const now = this.#shard.runtime.now();
    const hasNewTags = (fill: Fill): fill is [Lease, Stored] =>
      fill[1] !== undefined && fill[1].expiresAt > now && listOf(fill[1].tags) !== listOf(fill[0].found.seen.tags);
    const [watched, others] = [fills.filter((fill) => !hasNewTags(fill)), fills.filter(hasNewTags)];
    const held = await Promise.all([
      watched.length === 0 ? [] : this.#fillWatched(watched),
      ...others.map(([{ found, token }, stored]) => this.store(found.wanted, stored, found, { token, isLease: true })),
    ]).then((outcomes) => outcomes.flat());
    return [...watched, ...others].filter((_, at) => held[at]).map(([lease]) => lease);
  }

  /** For values whose leases have watched all of their tags. */
  async #fillWatched(fills: Fill[]): Promise<boolean[]> {
    const length = fills.reduce((sum, [, stored]) => sum + (stored?.text?.length ?? 0), 0);
    if (length > MAX_FILL_LENGTH && fills.length > 1) return inHalves(fills, (half) => this.#fillWatched(half));
    const { redis, keys, runtime } = this.#shard;
    const now = runtime.now();
    const keptMs = (stored: Stored | undefined): number => Math.max(0, Math.ceil((stored?.expiresAt ?? 0) - now));
    const args = fills.flatMap(([{ token }, stored]) => [token, keptMs(stored), stored ? toBody(stored) : '']);
    const entries = fills.map(([{ found }]) => keys.entry(this.#policy.name, found.wanted.key));
    const tags = this.#tagsToExtend(fills.filter(([, stored]) => keptMs(stored) > 0) as [Lease, Stored][]);
    const tagMs = Math.max(...fills.map(([, stored]) => keptMs(stored))) + TAG_SLACK_MS;
    const tagKeys = keys.tags([...tags.values()]);
    const accepted = await redis.runWithResend(FILL, [...entries, ...tagKeys], [tagMs, ...args]);
    for (const id of tags.keys()) this.#tagsLastUntil.set(id, now + tagMs);
    return accepted.map(Boolean);
  }

  /** Stores a value whose tags no lease has watched. With `version` left out of `since`, it is taken to be up to date. */
  async store(
    wanted: Wanted,
    stored: Stored,
    since: { epoch: string; version?: Version },
    { token, isLease }: { token: string; isLease: boolean },
  ): Promise<boolean> {
    const { keys, log, runtime } = this.#shard;
    const { name, version } = this.#policy;
    const names = [wanted.name, ...stored.tags];
    // Redis keeps ten seconds of the log, and this instance may have followed it for longer.
    const followedTo = since.version && !log.hasChangedSince(since.version, names) ? log.position : 0;
    const keptMs = Math.max(1, Math.ceil(stored.expiresAt - runtime.now()));
    const terms = [token, isLease ? 1 : 0, since.epoch, since.version?.position ?? '', followedTo, version];
    const isStored = await this.#pipelined.runWithResend(
      STORE,
      [keys.state, keys.log, keys.entry(name, wanted.key), keys.receipt(token), ...keys.tags(stored.tags)],
      [
        ...terms,
        listOf(stored.tags),
        keptMs,
        keptMs + TAG_SLACK_MS,
        toBody(stored),
        ...names.map((one) => JSON.stringify(one)),
      ],
    );
    return isStored === 1;
  }

  #tagsToExtend(fills: [Lease, Stored][]): Map<string, string> {
    const tags = new Map<string, string>();
    for (const [{ found, stamp }, { expiresAt }] of fills) {
      const [, , ...tokens] = stamp.split(/[.|]/);
      for (const [at, tag] of found.seen.tags.entries()) {
        const id = `${tokens[at]} ${tag}`;
        if ((this.#tagsLastUntil.get(id) ?? 0) < expiresAt) tags.set(id, tag);
      }
    }
    return tags;
  }
}

function parse(cache: string, wanted: Wanted, text: string): Entry {
  const [start = '', header = '', stamp = '', leaseUntil, kind, freshUntil, expiresAt] = ENTRY.exec(text) ?? [];
  const [, position, ...listed] = stamp.split('|');
  const tags = position === undefined ? wanted.tags : [nameOf(cache, null), ...listed.map(decodeURIComponent)];
  const value = kind === 'value' ? text.slice(start.length) : undefined;
  const stored = kind ? { text: value, tags, freshUntil: Number(freshUntil), expiresAt: Number(expiresAt) } : undefined;
  return {
    wanted,
    header,
    stamp,
    tags,
    position: position ? +position : undefined,
    leaseUntil: Number(leaseUntil),
    stored,
  };
}

/** Whether this instance's log shows that the entry's tags stand, which saves asking Redis for those not yet known. */
function isUntouched({ log }: Shard, { head, version }: State, { position, tags }: Entry): boolean {
  return position !== undefined && log.position >= head && !log.hasChangedSince({ ...version, position }, tags);
}

function toBody({ text, freshUntil, expiresAt }: Stored): string {
  return `${text === undefined ? 'absent' : 'value'} ${Math.ceil(freshUntil)} ${Math.ceil(expiresAt)}\n${text ?? ''}`;
}

/** A stamp's list of tags. The first, the cache's family, goes without saying. */
function listOf(tags: string[]): string {
  return tags.slice(1).reduce((list, tag) => `${list}|${encodeURIComponent(tag)}`, '');
}

async function inHalves<Item, Result>(items: Item[], run: (half: Item[]) => Promise<Result[]>): Promise<Result[]> {
  const middle = items.length >> 1;
  return [...(await run(items.slice(0, middle))), ...(await run(items.slice(middle)))];
}
