import { LRUCache } from 'lru-cache';
import { hashOf } from './names.ts';

export interface Copy<Value = unknown> {
  /** Undefined for a key that is absent. */
  readonly value: Value | undefined;
  /** So that a copy is its own answer, and a hit allocates nothing. */
  readonly tier: 'memory';
  readonly tags: string[];
  readonly shard: number;
  /** Copies of an earlier generation than the invalidation log's are kept for stale-if-error only. */
  readonly generation: number;
  /** Set on a copy that was loaded while Redis was out of reach, which the log cannot validate. */
  readonly validUntil?: number;
  /** No copy is replaced by one that was read earlier. */
  readonly readAt: number;
  readonly freshUntil: number;
  readonly expiresAt: number;
  refreshAt: number;
  hits: number;
  /** False once it has left memory. */
  isKept: boolean;
}

// What V8 takes for a copy beside its text and name: the objects, the string headers and the LRU's slots.
const COPY_BYTES = 520;
const TAG_BYTES = 250;
const FULL = 0.99;
// Several counters for each copy that fits, so that few names share one.
const BYTES_PER_COUNTER = 128;
const MAX_COUNT = 15;
// V8 keeps a string in one byte a character until it holds one of these.
const WIDE = /[\u0100-\uffff]/;

/** The copies of all of an instance's caches, by name, under one byte budget. */
export class Memory {
  readonly #copies: LRUCache<string, Copy>;
  readonly #namesByTag = new Map<string, Set<string>>();
  /** How often names have been read lately, by their hash. A copy's hits are added when it is next to go. */
  readonly #counts: Uint8Array;
  #countedSinceHalving = 0;

  constructor(budgetBytes: number) {
    this.#counts = new Uint8Array(Math.ceil(budgetBytes / BYTES_PER_COUNTER));
    this.#copies = new LRUCache({ maxSize: budgetBytes, dispose: (copy, name) => this.#forget(name, copy) });
  }

  get bytes(): number {
    return this.#copies.calculatedSize;
  }

  get(name: string): Copy | undefined {
    return this.#copies.get(name);
  }

  /** TinyLFU: once memory is full, a copy that Redis can give again gets in only if it is read more than the next to go. */
  admits(name: string): boolean {
    const copies = this.#copies;
    const count = this.#count(name, 1);
    if (copies.calculatedSize < FULL * copies.maxSize || copies.has(name)) return true;
    const oldest = copies.rkeys().next().value as string;
    const rival = copies.peek(oldest) as Copy;
    const isAdmitted = count > this.#count(oldest, rival.hits);
    rival.hits = 0;
    // One that wins goes to the back of the line, so that the next newcomer meets another.
    if (isAdmitted) copies.delete(oldest);
    else copies.get(oldest);
    return isAdmitted;
  }

  put(name: string, copy: Copy, text: string, weight: number): void {
    const present = this.#copies.peek(name);
    if (present !== undefined && present.readAt > copy.readAt) return;
    const valueBytes = text.length * weight * (WIDE.test(text) ? 2 : 1);
    // The first tag is the cache's family, whose index all of its copies share.
    const size = COPY_BYTES + 2 * name.length + TAG_BYTES * (copy.tags.length - 1) + valueBytes;
    if (!this.#copies.set(name, copy, { size }).has(name)) return;
    copy.isKept = true;
    for (const tag of copy.tags) this.#namesByTag.set(tag, (this.#namesByTag.get(tag) ?? new Set<string>()).add(name));
  }

  /** Drops the copies that have one of these names, or have it as a tag. */
  drop(names: string[]): void {
    for (const name of names) {
      this.#copies.delete(name);
      for (const tagged of this.#namesByTag.get(name) ?? []) this.#copies.delete(tagged);
    }
  }

  #count(name: string, reads: number): number {
    const counts = this.#counts;
    if (++this.#countedSinceHalving > counts.length) {
      this.#countedSinceHalving = 0;
      for (const [at, count] of counts.entries()) counts[at] = count >> 1;
    }
    // A name has two counters, and the lower has less of other names in it.
    const hash = hashOf(name);
    const [one, other] = [hash % counts.length, (hash >>> 7) % counts.length];
    const count = Math.min(MAX_COUNT, Math.min(counts[one] as number, counts[other] as number) + reads);
    for (const at of [one, other]) counts[at] = Math.max(counts[at] as number, count);
    return count;
  }

  #forget(name: string, copy: Copy): void {
    copy.isKept = false;
    for (const tag of copy.tags) {
      const names = this.#namesByTag.get(tag);
      names?.delete(name);
      if (names?.size === 0) this.#namesByTag.delete(tag);
    }
  }
}
