import { Fault } from '../runtime/fault.ts';
import { checkCacheName } from './names.ts';

const DAY_MS = 86_400_000;

export type Expiry =
  /** Gone after exactly `ttlMs`. */
  | { mode: 'fixed'; ttlMs: number }
  /** Gone at a random point in the last fifth of `ttlMs`, so that keys filled together do not expire together. */
  | { mode: 'spread'; ttlMs: number }
  /** Spread, and then served for up to `staleMs` more (a day by default) while one reader refreshes it. */
  | { mode: 'logical'; ttlMs: number; staleMs?: number }
  /** No reader refreshes it: every scheduled run reloads `keys`. Dropped after 30 days without a reload. */
  | { mode: 'never'; keys: () => Promise<string[]> };

/** How a value is kept. Readers always get `decode(encode(value))`, so a hit equals a miss. */
export interface Codec<Value> {
  encode(value: Value): string;
  decode(text: string): Value;
  /** Bytes of memory that a decoded value takes for each byte of its text. */
  weight: number;
}

/** Lists every key that has or may come to have a value, for building the Bloom filter. */
export interface KeySource {
  count(): Promise<number>;
  /** In a stable order, starting after `after`, which is null for the first page. */
  page(after: string | null, limit: number): Promise<string[]>;
}

/** What JSON makes of a value: a `Date`, for one, becomes a string. */
export type Json<Value> = Value extends { toJSON(): infer Plain }
  ? Plain
  : Value extends ReadonlyMap<unknown, unknown> | ReadonlySet<unknown>
    ? Record<string, never>
    : Value extends object
      ? { [Key in keyof Value]: Json<Value[Key]> }
      : Value;

/** For how long a value is fresh, and for how long after that it is served while one reader refreshes it. */
export interface Lifetime {
  freshMs: number;
  staleMs: number;
}

export type ChangedRow = Record<string, unknown>;

export interface CacheOptions<Value> {
  /** 1 to 48 letters, digits, `.`, `_` or `-`. */
  name: string;
  /** Loads a batch of keys. A key that is left out of the result is absent. */
  load: (keys: string[]) => Promise<Map<string, Value>>;
  /** Logical, with an hour to live, by default. */
  expiry?: Expiry;
  /** How long to remember that a key is absent: 30 s by default, and 0 for not at all. */
  absentMs?: number;
  /** False leaves its reads out of the metrics and the hot keys. */
  counted?: boolean;
  /** A key that fails this check is absent, at no cost. */
  accepts?: (key: string) => boolean;
  /** Up to 8 tags for a key. Tags are shared by all caches. */
  tags?: (key: string) => string[];
  bloom?: KeySource;
  /** Change it when the shape of the values changes: those of another version are never read. */
  version?: number;
  /** The answer when the loader fails and there is no copy. It is never cached. */
  fallback?: (key: string) => Value;
  /** How long the loader may take. The `BREAKWATER_TIMEOUT_MS` setting by default. */
  timeoutMs?: number;
  /** For Debezium and Canal messages: by table, the column that holds the key, or a function of the row. */
  tables?: Record<string, string | ((row: ChangedRow) => string)>;
  /** JSON by default. */
  codec?: Codec<Value>;
}

/** A cache's options with the defaults filled in. */
export interface Policy<Value> extends CacheOptions<Value> {
  expiry: Expiry;
  absentMs: number;
  tags: (key: string) => string[];
  version: number;
  timeoutMs: number;
  codec: Codec<Value>;
  /** How long a value may be served after it has expired. */
  staleMs: number;
  /** How long to leave an expired copy before asking Redis about it again. */
  recheckMs: number;
}

/** The `load` of a cache whose loaders come with its reads. */
export const NO_LOADER = async (): Promise<Map<string, unknown>> => new Map();
const NO_TAGS: string[] = [];
const RANGES = {
  ttlMs: [1, 365 * DAY_MS],
  staleMs: [0, 365 * DAY_MS],
  staleIfErrorMs: [0, 365 * DAY_MS],
  absentMs: [0, DAY_MS],
  timeoutMs: [1, 20_000],
  version: [0, 1e9],
  maxBytes: [1, 4 * 2 ** 20],
} as const;

export function toPolicy<Value>(options: CacheOptions<Value>, defaultTimeoutMs: number): Policy<Value> {
  const { name, absentMs = 30_000, version = 1, timeoutMs = defaultTimeoutMs } = options;
  const expiry = options.expiry ?? { mode: 'logical', ttlMs: 3_600_000 };
  const staleMs = expiry.mode === 'never' ? 30 * DAY_MS : expiry.mode === 'logical' ? (expiry.staleMs ?? DAY_MS) : 0;
  checkCacheName(name);
  checkNumbers(name, { ttlMs: expiry.mode === 'never' ? 1 : expiry.ttlMs, staleMs, absentMs, timeoutMs, version });
  const { tags = () => NO_TAGS, codec = jsonCodec<Value>() } = options;
  const recheckMs = expiry.mode === 'never' ? 10_000 : 500;
  return { ...options, expiry, absentMs, tags, version, timeoutMs, codec, staleMs, recheckMs };
}

export function checkNumbers(cache: string, options: Partial<Record<keyof typeof RANGES, number>>): void {
  for (const [option, value] of Object.entries(options)) {
    const [min, max] = RANGES[option as keyof typeof RANGES];
    if (Number.isInteger(value) && value >= min && value <= max) continue;
    throw new Fault('invalid_input', `Cache "${cache}": ${option} must be a whole number from ${min} to ${max}.`);
  }
}

function jsonCodec<Value>(): Codec<Value> {
  return {
    encode: (value) => JSON.stringify(value),
    // Every reader on an instance gets the same object.
    decode: (text) => freeze(JSON.parse(text)),
    weight: 4,
  };
}

/** Several times quicker than a reviver. */
function freeze<Value>(value: Value): Value {
  if (typeof value === 'object' && value !== null) for (const inner of Object.values(value)) freeze(inner);
  return Object.freeze(value);
}
