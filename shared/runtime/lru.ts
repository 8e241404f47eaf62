import { LRUCache } from 'lru-cache';

/** Keeps the `count` values that were last used. It grows as it fills, where `max` takes all its room at a cold start. */
export function lru<Value extends NonNullable<unknown>>(count: number): LRUCache<string, Value> {
  return new LRUCache({ maxSize: count, sizeCalculation: () => 1 });
}
