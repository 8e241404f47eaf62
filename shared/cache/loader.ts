// biome-ignore lint/style/noRestrictedImports: Workers has this module too, and nothing else can tell who is calling.
import { AsyncLocalStorage } from 'node:async_hooks';
import { Fault, messageOf } from '../runtime/fault.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { fitsBytes } from '../runtime/text.ts';
import { within } from '../runtime/time.ts';
import type { Stored } from './entries.ts';
import { drawFreshMs, type Lifetime, type Policy } from './options.ts';
import type { InlineLoader, Wanted } from './reads.ts';

const MAX_VALUE_BYTES = 2 ** 20;
const MAX_NESTING = 32;

/** The calls of loaders that the present code runs in, outermost first. */
const calls = new AsyncLocalStorage<{ loader: object }[]>();

/** Calls one cache's `load` under a deadline, and encodes what it gives. */
export class Loader<Value> {
  readonly #runtime: Runtime;
  readonly #policy: Policy<Value>;

  constructor(runtime: Runtime, policy: Policy<Value>) {
    this.#runtime = runtime;
    this.#policy = policy;
  }

  /** The call of this cache's own `load` that the present code runs in, if there is one. */
  get call(): object | undefined {
    return calls.getStore()?.findLast(({ loader }) => loader === this);
  }

  /** A key with an inline loader comes alone. A value that cannot be stored is a `Fault`, and fails no other. */
  async load(batch: Wanted<Value>[]): Promise<(Stored | Fault)[]> {
    const { name, timeoutMs } = this.#policy;
    const inline = batch[0]?.inline;
    const keys = batch.map(({ key }) => key);
    this.#runtime.metrics.add('database_loads');
    const loading = inline ? Promise.all([inline.load()]) : this.#loadKeys(keys);
    return (await within(loading, timeoutMs, `Loading "${name}"`)).map((value) => this.#encode(value, inline));
  }

  async #loadKeys(keys: string[]): Promise<(Value | undefined)[]> {
    const { name, load } = this.#policy;
    const outer = calls.getStore() ?? [];
    if (outer.filter(({ loader }) => loader === this).length >= MAX_NESTING) {
      throw new Fault('invalid_input', `The loader of "${name}" reads its own cache over ${MAX_NESTING} levels deep.`);
    }
    const values = await calls.run([...outer, { loader: this }], () => load([...new Set(keys)]));
    return keys.map((key) => values.get(key));
  }

  #encode(value: Value | undefined, inline: InlineLoader<Value> | undefined): Stored | Fault {
    const { name, codec } = this.#policy;
    const { freshMs, staleMs } = inline?.lifetime(value) ?? this.#lifetime(value);
    const freshUntil = this.#runtime.now() + freshMs;
    const times = { freshUntil, expiresAt: freshUntil + staleMs };
    if (value === undefined) return { text: undefined, ...times };
    try {
      const text = codec.encode(value);
      if (typeof text !== 'string') throw new Error(`a ${typeof value} has no text`);
      if (fitsBytes(text, MAX_VALUE_BYTES)) return { text, ...times };
      return new Fault('value_too_large', `A value of the cache "${name}" is over the limit of 1 MB.`);
    } catch (cause) {
      return new Fault('invalid_input', `A value of the cache "${name}" cannot be encoded: ${messageOf(cause)}`, {
        cause,
      });
    }
  }

  #lifetime(value: Value | undefined): Lifetime {
    const { absentMs, expiry, staleMs } = this.#policy;
    return value === undefined ? { freshMs: absentMs, staleMs: 0 } : { freshMs: drawFreshMs(expiry), staleMs };
  }
}
