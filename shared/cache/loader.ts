// biome-ignore lint/style/noRestrictedImports: Workers has this module too, and nothing else can tell who is calling.
import { AsyncLocalStorage } from 'node:async_hooks';
import { Fault, messageOf } from '../runtime/fault.ts';
import { fitsBytes } from '../runtime/text.ts';
import { within } from '../runtime/time.ts';
import type { Freshness } from './freshness/freshness.ts';
import { addTags, MAX_TAGS, MAX_TAGS_PER_KEY, wideTagsOf, withFamilies } from './names.ts';
import type { Lifetime, Policy } from './options.ts';
import type { Stored, Wanted } from './wanted.ts';

const MAX_VALUE_BYTES = 2 ** 20;
const MAX_NESTING = 32;

/** One run of a loader. */
interface Call {
  /** Undefined for a loader that came with its read. */
  policy: object | undefined;
  /** It has read a cached value that could not be validated, so its own values must not pass for fresh. */
  sawStale: boolean;
  /** The names and tags of the cached values that it has read, which become tags of its own values. */
  read: Set<string>;
  isOver: boolean;
}

/** The calls that the present code runs in, outermost first. */
const calls = new AsyncLocalStorage<Call[]>();

function openCalls(): Call[] {
  return calls.getStore()?.filter(({ isOver }) => !isOver) ?? [];
}

/** The call of any cache's loader that the present code runs in, if there is one. */
export function currentCall(): Call | undefined {
  return calls.getStore()?.findLast(({ isOver }) => !isOver);
}

/** The same, for this cache's own `load`. */
export function ownCallOf(policy: object): Call | undefined {
  return calls.getStore()?.findLast((call) => call.policy === policy && !call.isOver);
}

/** Tells the loader that is running, if one is, what its values depend on. */
export function noteRead(names: string[], isStale = false): void {
  const call = currentCall();
  if (call === undefined) return;
  call.sawStale ||= isStale;
  for (const name of names) call.read.add(name);
}

/**
 * Runs `work` as a loader: its reads skip memory, and `isStale` says that one of them could not be validated.
 * One of `tags` is invalidated with any value that it read.
 */
export async function asLoader<T>(
  work: () => Promise<T>,
  policy?: object,
  maxExactTags = MAX_TAGS,
): Promise<{ value: T; isStale: boolean; tags: string[] }> {
  const call: Call = { policy, sawStale: false, read: new Set(), isOver: false };
  try {
    const value = await calls.run([...openCalls(), call], work);
    const read = [...call.read];
    return { value, isStale: call.sawStale, tags: read.length > maxExactTags ? wideTagsOf(read) : read };
  } finally {
    call.isOver = true;
  }
}

/** Calls a loader under its deadline. An inline one comes alone. A value that cannot be stored fails no other. */
export async function load<Value>(
  { runtime, memory }: Freshness,
  policy: Policy<Value>,
  batch: Wanted<Value>[],
): Promise<{ results: (Stored | Fault)[]; isStale: boolean }> {
  const { name, timeoutMs } = policy;
  const [{ inline, name: first }] = batch as [Wanted<Value>];
  if (openCalls().filter((call) => call.policy === policy).length >= MAX_NESTING) {
    throw new Fault('invalid_input', `The loader of "${name}" reads its own cache over ${MAX_NESTING} levels deep.`);
  }
  async function loadAll(): Promise<(Value | undefined)[]> {
    if (inline) return [await inline.load(memory.get(first)?.value as Value | undefined)];
    const keys = batch.map(({ key }) => key);
    const values = await policy.load([...new Set(keys)]);
    return keys.map((key) => values.get(key));
  }

  runtime.metrics.add('database_loads');
  // There is no telling which key of a batch a read was for, so each gets the tags of all.
  const loading = asLoader(loadAll, inline ? undefined : policy, batch.length > 1 ? MAX_TAGS_PER_KEY : MAX_TAGS);
  const { value: values, isStale, tags } = await within(loading, timeoutMs, `Loading "${name}"`);
  const results = values.map((value, at) => toStored(policy, batch[at] as Wanted<Value>, value, runtime.now(), tags));
  return { results, isStale };
}

export function toStored<Value>(
  policy: Policy<Value>,
  { name, inline, tags: known }: Wanted<Value>,
  value: Value | undefined,
  now: number,
  inherited: string[] = [],
): Stored | Fault {
  const { freshMs, staleMs } = inline?.lifetime(value) ?? lifetimeOf(policy, value);
  const times = { freshUntil: now + freshMs, expiresAt: now + freshMs + staleMs };
  if (value === undefined) return { text: undefined, tags: addTags(name, known, inherited), ...times };
  const late = inline?.tagsOf?.(value) ?? [];
  const own = Array.isArray(late) ? [...new Set([...(inline?.tags ?? []), ...late])] : late;
  const tags = addTags(name, known, [...withFamilies(own, MAX_TAGS), ...inherited]);
  const [what, maxBytes] = [`A value of the cache "${policy.name}"`, inline?.maxBytes ?? MAX_VALUE_BYTES];
  try {
    const text = policy.codec.encode(value);
    if (typeof text !== 'string') throw new Error(`a ${typeof value} has no text`);
    if (fitsBytes(text, maxBytes)) return { text, tags, ...times };
    return new Fault('value_too_large', `${what} is over the limit of ${+(maxBytes / 2 ** 20).toPrecision(3)} MB.`);
  } catch (cause) {
    return new Fault('invalid_input', `${what} cannot be encoded: ${messageOf(cause)}`, { cause });
  }
}

/** A random point in the last fifth, so that keys filled together do not expire together. */
export function withJitter(ttlMs: number): number {
  return Math.ceil(ttlMs * (1 - Math.random() / 5));
}

function lifetimeOf<Value>({ expiry, absentMs, staleMs }: Policy<Value>, value: Value | undefined): Lifetime {
  if (value === undefined) return { freshMs: absentMs, staleMs: 0 };
  // Under the minute between scheduled runs, so that each run reloads it and memory then asks Redis again.
  if (expiry.mode === 'never') return { freshMs: 30_000, staleMs };
  return { freshMs: expiry.mode === 'fixed' ? expiry.ttlMs : withJitter(expiry.ttlMs), staleMs };
}
