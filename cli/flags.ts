import { type ParseArgsOptionsConfig, parseArgs } from 'node:util';
import { UsageFailure } from './failure.ts';

/** A command's arguments. Its help defines the flags, in rows such as `  --port N    meaning` or `  --json    meaning`. */
export class Flags {
  /** The names of the flags that were given. */
  readonly given: string[];
  readonly positionals: string[];
  readonly #options: ParseArgsOptionsConfig = {};
  readonly #values: Record<string, unknown>;

  constructor(args: string[], help: string, { allowPositionals = false } = {}) {
    const column = help.match(/^ {2}--.*? {2}/gm)?.join('') ?? '';
    for (const [, name = '', argument] of column.matchAll(/--([a-z-]+)( [A-Z])?/g)) {
      this.#options[name] = { type: argument ? 'string' : 'boolean', multiple: true };
    }
    const { values, positionals } = parseArgs({ args, options: this.#options, allowPositionals });
    this.#values = values;
    this.given = Object.keys(values);
    this.positionals = positionals;
  }

  /** Each value of a flag that may be repeated. */
  all(name: string): string[] | undefined {
    if (!this.#options[name]) throw new Error(`The help has no flag --${name}.`);
    return this.#values[name] as string[] | undefined;
  }

  has(name: string): boolean {
    return this.all(name) !== undefined;
  }

  text(name: string): string | undefined {
    return this.all(name)?.at(-1);
  }

  oneOf<Choice extends string>(name: string, choices: readonly Choice[], fallback = ''): Choice {
    const text = this.text(name) ?? fallback;
    if (choices.includes(text as Choice)) return text as Choice;
    throw new UsageFailure(`--${name} must be one of ${choices.join(', ')}, not "${text}".`);
  }

  /** With no fallback, the flag is required. */
  integer(name: string, min: number, max: number, fallback: number | string = ''): number {
    const text = this.text(name) ?? String(fallback);
    const value = Number(text);
    if (/^\d+$/.test(text) && value >= min && value <= max) return value;
    throw new UsageFailure(`--${name} must be a whole number from ${min} to ${max}, not "${text}".`);
  }
}
