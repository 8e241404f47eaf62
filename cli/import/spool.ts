import { appendFileSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';

const MAX_BUFFERED_LENGTH = 4 * 2 ** 20;

/** Lines that wait on disk, in numbered parts. */
export class Spool {
  readonly #dir: string;
  /** For every part, what its file does not have yet. */
  readonly #buffered = new Map<number, string>();
  #bufferedLength = 0;

  constructor(scratchDir: string) {
    this.#dir = mkdtempSync(join(scratchDir, 'spool-'));
  }

  add(part: number, line: string): void {
    this.#buffered.set(part, `${this.#buffered.get(part) ?? ''}${line}\n`);
    this.#bufferedLength += line.length + 1;
    if (this.#bufferedLength > MAX_BUFFERED_LENGTH) this.flush();
  }

  /** Returns the parts' files, in the order in which they were begun. */
  flush(): string[] {
    this.#bufferedLength = 0;
    return Array.from(this.#buffered, ([part, lines]) => {
      const path = join(this.#dir, `${part}.jsonl`);
      if (lines) appendFileSync(path, lines);
      this.#buffered.set(part, '');
      return path;
    });
  }
}
