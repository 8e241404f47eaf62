import { within } from '../runtime/time.ts';
import type { Freshness } from './freshness/freshness.ts';
import type { NamedKey } from './hot-keys.ts';
import { nameOf } from './names.ts';
import type { Policy } from './options.ts';
import type { Reader } from './read.ts';

const KEYS_AT_ONCE = 1000;
// Two scheduled runs and a bit, so that one missed run lets no hot key expire.
const AHEAD_MS = 150_000;

interface CacheParts {
  policy: Policy<unknown>;
  reader: Reader<unknown>;
  freshness: Freshness;
}

export interface Warmed {
  checked: number;
  loaded: number;
  /** How long until one of the keys needs it again. */
  dueInMs: number;
}

/** Loads what Redis lacks or is about to expire, among this cache's keys in `named` and those that never expire. */
export async function warm({ policy, reader, freshness }: CacheParts, named: NamedKey[]): Promise<Warmed> {
  const { name, expiry } = policy;
  const listed = expiry.mode === 'never' ? await expiry.keys() : [];
  const keys = [...new Set([...listed, ...named.filter(({ cache }) => cache === name).map(({ key }) => key)])];
  const loaded = await loadDue(reader, keys);
  const earliest = keys.reduce((at, key) => {
    const copy = freshness.memory.get(nameOf(name, key));
    return copy?.value === undefined ? at : Math.min(at, copy.refreshAt);
  }, Number.POSITIVE_INFINITY);
  const dueInMs = expiry.mode === 'never' ? 0 : earliest - AHEAD_MS - freshness.runtime.now();
  return { checked: keys.length, loaded, dueInMs };
}

export async function loadDue<Value>(reader: Reader<Value>, keys: string[]): Promise<number> {
  async function loadIfDue(key: string): Promise<boolean> {
    const { tier, refresh } = await reader.readAlone({ ...reader.want(key), aheadMs: AHEAD_MS });
    return tier === 'database' || (await refresh) === true;
  }

  let loaded = 0;
  for (let at = 0; at < keys.length; at += KEYS_AT_ONCE) {
    const accepted = keys.slice(at, at + KEYS_AT_ONCE).filter((key) => reader.accepts(key));
    const outcomes = await within(Promise.all(accepted.map(loadIfDue)), 2 * reader.timeoutMs, 'Warming');
    loaded += outcomes.filter(Boolean).length;
  }
  return loaded;
}
