// A key's name is "<cache>:<key>", and a tag is a name too. "<family>:*" stands for every name that starts "<family>:".
import { Fault } from '../runtime/fault.ts';

export const CACHE_NAME = /^[\w.-]{1,48}$/;
/** For a value that is stored with its tags. */
export const MAX_TAGS = 128;
/** For keys that are loaded in batches. */
export const MAX_TAGS_PER_KEY = 8;
const KEY = /^[^\0\p{Cs}]{0,1024}$/u;

export function isKey(text: string): boolean {
  return typeof text === 'string' && KEY.test(text);
}

/** For a key or a tag. */
export function checkText(text: string, what: 'key' | 'tag'): void {
  if (isKey(text)) return;
  throw new Fault('invalid_input', `A cache ${what} must be a string of 1,024 characters at most, with no NUL.`);
}

export function checkCacheName(name: string): void {
  if (CACHE_NAME.test(name)) return;
  throw new Fault('invalid_input', `A cache's name must be 1 to 48 letters, digits, ".", "_" or "-".`);
}

/** Null for `key` gives the cache's family. A key of stars gets one more, so that it is never taken for that. */
export function nameOf(cache: string, key: string | null): string {
  return key === null ? `${cache}:*` : key[0] === '*' && /^\*+$/.test(key) ? `${cache}:${key}*` : `${cache}:${key}`;
}

/** FNV-1a, with its high bits folded into the low ones. */
export function hashOf(name: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < name.length; at++) hash = Math.imul(hash ^ name.charCodeAt(at), 0x01000193);
  return (hash ^ (hash >>> 15)) >>> 2;
}

export function splitName(name: string): [cache: string, key: string] {
  const colon = name.indexOf(':');
  return [name.slice(0, colon), name.slice(colon + 1).replace(/^\*(\*+)$/, '$1')];
}

/** Which shard has the entry of this name. */
export function shardOf(name: string, shardCount: number): number {
  return shardCount > 1 ? hashOf(name) % shardCount : 0;
}

/** For a value that depends on too many names to list: a few tags, each invalidated with any name of its families. */
export function wideTagsOf(names: string[]): string[] {
  const wideTagOf = (name: string): string => `~${hashOf(name.slice(0, name.indexOf(':') + 1)) % MAX_TAGS}`;
  return [...new Set(names.map((name) => (/^~\d+$/.test(name) ? name : wideTagOf(name))))];
}

/** Checks `tags`, and gives them with their families. */
export function withFamilies(tags: string[], limit: number): string[] {
  if (!Array.isArray(tags) || tags.length > limit) {
    throw new Fault('invalid_input', `A key's tags must be a list of ${limit} at most.`);
  }
  for (const tag of tags) checkText(tag, 'tag');
  return [...tags, ...tags.map(familyOf)];
}

/** Adds to a key's list, which starts with the family of its cache. Its own name goes without saying. */
export function addTags(name: string, known: string[], tags: string[]): string[] {
  return tags.length === 0 ? known : [...new Set([...known, ...tags])].filter((tag) => tag !== name);
}

export function familyOf(name: string): string {
  return name.includes(':') ? nameOf(splitName(name)[0], null) : name;
}
