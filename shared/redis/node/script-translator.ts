// biome-ignore-all lint/style/noRestrictedImports: package.json picks this folder on Node alone.
import { createHash } from 'node:crypto';
import type { Command } from '../transport.ts';

const FLAG = 'allow-key-locking';

/**
 * Plain Redis rejects Upstash's key-locking flag, so this takes it out of scripts. That changes a script's hash, so
 * it also maps the hashes that callers know to those that Redis knows.
 */
export class ScriptTranslator {
  readonly #prelude: string;
  readonly #sources = new Map<string, string>();
  readonly #hashes = new Map<string, string>();

  /** `prelude` is one line of Lua that goes in front of each script that had the flag. */
  constructor(prelude = '') {
    this.#prelude = prelude;
  }

  /** Any other command than one that runs a script comes back as it is. */
  translate(command: Command): Command {
    const [name = '', script = ''] = command;
    if (!/^eval/i.test(name)) return command;
    return command.with(1, /^evalsha/i.test(name) ? this.hash(script) : this.source(script));
  }

  source(original: string): string {
    let translated = this.#sources.get(original);
    if (translated === undefined) {
      translated = original.replace(/^#!lua flags=(\S+) *\n/, (line, list: string) => {
        const flags = list.split(',');
        if (!flags.includes(FLAG)) return line;
        const others = flags.filter((flag) => flag !== FLAG);
        // A full Redis refuses any script that starts with "#!", even one that only reads or deletes.
        return `${others.length > 0 ? `#!lua flags=${others}` : ''}\n${this.#prelude}`;
      });
      this.#sources.set(original, translated);
      this.#hashes.set(sha1(original), sha1(translated));
    }
    return translated;
  }

  hash(original: string): string {
    return this.#hashes.get(original) ?? original;
  }
}

export function sha1(text: string): string {
  return createHash('sha1').update(text).digest('hex');
}
