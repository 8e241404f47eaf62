import { hexDigest } from '../runtime/text.ts';

// Without this first line Upstash locks the whole database while a script runs.
const KEY_LOCKING = '#!lua flags=allow-key-locking';

/** A Lua script. `Reply` is what it returns: numbers, strings, null and nested arrays. */
export class Script<Reply> {
  declare readonly reply: Reply;
  readonly source: string;
  /** Set once this instance has sent the source. */
  sha1: string | undefined;

  /** Includes come first, and the script's own file last. */
  constructor(...parts: string[]) {
    this.source = [KEY_LOCKING, ...parts].join('\n');
  }

  async markSent(): Promise<void> {
    this.sha1 = await hexDigest('SHA-1', this.source);
  }
}
