import { Fault } from '../runtime/fault.ts';
import { checkCacheName, checkText, familyOf, nameOf, wideTagsOf } from './names.ts';

// Every busy instance reads every change, so a long one is logged by its families.
const MAX_LOGGED_LENGTH = 4096;
const MAX_NAMES = 100_000;
// biome-ignore lint/suspicious/noControlCharactersInRegex: no tag of a user's own looks like this.
const SET_TAG = /^(.*)\u0001([\da-f]{12})$/s;

export interface Invalidation {
  /** Null for `keys` means the whole cache. `mayAdd` says that some of them may be new to its Bloom filter. */
  caches: { cache: string; keys: string[] | null; mayAdd?: boolean }[];
  tags: string[];
}

export const NOTHING: Invalidation = { caches: [], tags: [] };

/** An invalidation as the log has it: the names whose copies are to go, or null for all of them. */
export type Change = string[] | null;

/** Announces a `set`. It invalidates the key's name, but spares the entry in a Redis that has had that `set`. */
export function setTag(name: string, token: string): string {
  return `${name}\u0001${token}`;
}

/** Any other tag has no token. */
export function splitTag(tag: string): [name: string, setToken?: string] {
  const [, name = tag, token] = SET_TAG.exec(tag) ?? [];
  return [name, token];
}

export function checkInvalidation(invalidation: Invalidation): Invalidation {
  const keys = invalidation.caches.flatMap(({ keys }) => keys ?? []);
  if (keys.length + invalidation.tags.length > MAX_NAMES) {
    throw new Fault('invalid_input', 'Invalidate 100,000 keys or tags at most at once, or clear the cache.');
  }
  for (const { cache } of invalidation.caches) checkCacheName(cache);
  for (const key of keys) checkText(key, 'key');
  for (const tag of invalidation.tags) checkText(tag, 'tag');
  return invalidation;
}

export function isEmpty({ caches, tags }: Invalidation): boolean {
  return caches.length === 0 && tags.length === 0;
}

export function toChange(invalidation: Invalidation): Change {
  const keys = namesIn({ ...invalidation, tags: [] });
  const tags = namesIn({ ...invalidation, caches: [] });
  const names = [...keys, ...tags];
  const choices = [names, [...keys, ...familiesOf(tags)], [...familiesOf(keys), ...tags], familiesOf(names)];
  return (
    choices.find((choice) => JSON.stringify(choice).length <= MAX_LOGGED_LENGTH)?.concat(wideTagsOf(names)) ?? null
  );
}

export function namesIn({ caches, tags }: Invalidation): string[] {
  const named = caches.flatMap(({ cache, keys }) => (keys ?? [null]).map((key) => nameOf(cache, key)));
  return [...named, ...tags.map((tag) => splitTag(tag)[0])];
}

function familiesOf(names: string[]): string[] {
  return [...new Set(names.map(familyOf))];
}
