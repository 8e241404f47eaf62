// A key's name is "<cache>:<key>", and a tag is a name too. "<family>:*" stands for every name that starts "<family>:".
import type { CacheKeys } from './keys.ts';

// Every busy instance reads every change, so a long one is logged by its families.
const MAX_LOGGED_LENGTH = 4096;

export interface Invalidation {
  /** Null for `keys` means the whole cache. */
  caches: { cache: string; keys: string[] | null }[];
  tags: string[];
}

/** An invalidation as the log has it: the names whose copies are to go, or null for all of them. */
export type Change = string[] | null;

export function nameOf(cache: string, key: string): string {
  return `${cache}:${key}`;
}

export function splitName(name: string): [cache: string, key: string] {
  const colon = name.indexOf(':');
  return [name.slice(0, colon), name.slice(colon + 1)];
}

/** A key's own tags with their families, and the family of its cache. */
export function withFamilies(cache: string, tags: string[]): string[] {
  return [...new Set([nameOf(cache, '*'), ...tags, ...tags.map(familyOf)])];
}

export function isEmpty({ caches, tags }: Invalidation): boolean {
  return caches.length === 0 && tags.length === 0;
}

export function toChange(invalidation: Invalidation): Change {
  const names = namesIn(invalidation);
  const [keys, tags] = [namesIn({ ...invalidation, tags: [] }), invalidation.tags];
  const choices = [names, [...keys, ...familiesOf(tags)], [...familiesOf(keys), ...tags], familiesOf(names)];
  return choices.find((choice) => JSON.stringify(choice).length <= MAX_LOGGED_LENGTH) ?? null;
}

/** The entries that it names, and the tags. A key's name counts as a tag, so other values can depend on one row. */
export function keysToDelete(keys: CacheKeys, invalidation: Invalidation): string[] {
  const entries = invalidation.caches.flatMap(
    ({ cache, keys: named }) => named?.map((key) => keys.entry(cache, key)) ?? [],
  );
  return [...entries, ...namesIn(invalidation).map((name) => keys.tag(name))];
}

function namesIn({ caches, tags }: Invalidation): string[] {
  return [...caches.flatMap(({ cache, keys }) => (keys ?? ['*']).map((key) => nameOf(cache, key))), ...tags];
}

function familyOf(name: string): string {
  return name.includes(':') ? nameOf(splitName(name)[0], '*') : name;
}

function familiesOf(names: string[]): string[] {
  return [...new Set(names.map(familyOf))];
}
