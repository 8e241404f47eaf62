import { nameOf } from './changes.ts';
import type { CacheCore } from './core.ts';
import type { Stored } from './entries.ts';
import { isBefore, type Version } from './invalidation-log.ts';
import type { Copy } from './memory.ts';
import type { Policy } from './options.ts';
import type { Wanted } from './reads.ts';

// V8 keeps a string in one byte a character until it holds one of these.
const WIDE = /[\u0100-\uffff]/;

export interface Origin {
  version: Version;
  readAt: number;
  /** For a value that Redis knows nothing of. */
  validUntil?: number;
}

/** One cache's copies in this instance's memory. */
export class MemoryTier<Value> {
  /** How long to leave an expired copy before asking Redis about it again. */
  readonly recheckMs: number;
  readonly #core: CacheCore;
  readonly #policy: Policy<Value>;

  constructor(core: CacheCore, policy: Policy<Value>) {
    this.#core = core;
    this.#policy = policy;
    this.recheckMs = policy.expiry.mode === 'never' ? 10_000 : 500;
  }

  /** Whatever memory has, however old. */
  any(key: string): Copy<Value> | undefined {
    return this.#core.memory.get(nameOf(this.#policy.name, key)) as Copy<Value> | undefined;
  }

  fresh(key: string, now: number): Copy<Value> | undefined {
    const { log, validator } = this.#core;
    const copy = this.any(key);
    if (copy === undefined || copy.generation !== log.generation || now >= copy.expiresAt) return undefined;
    return validator === undefined || isBefore(copy.validUntil ?? validator.validUntil, now) ? copy : undefined;
  }

  /** Decodes a value. Given its origin, it also keeps it, unless the key has changed since it was read. */
  decode({ name, tags }: Wanted, { text, freshUntil, expiresAt }: Stored, origin?: Origin): Value | undefined {
    const { log, memory } = this.#core;
    const { codec } = this.#policy;
    const value = text === undefined ? undefined : codec.decode(text);
    if (origin === undefined || log.hasChangedSince(origin.version, [name, ...tags])) return value;

    const { version, readAt, validUntil } = origin;
    const { generation } = version;
    const refreshAt = freshUntil > readAt ? freshUntil : readAt + this.recheckMs;
    const copy: Copy = { value, tier: 'memory', tags, generation, validUntil, readAt, expiresAt, refreshAt, hits: 0 };
    memory.put(name, copy, text === undefined ? 0 : text.length * codec.weight * (WIDE.test(text) ? 2 : 1));
    return value;
  }
}
