import { appendFileSync, createReadStream, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { hashText } from '../../shared/catalog/import/codes.ts';
import { type Group, type Row, type RowGroups, RowsInMemory } from '../../shared/catalog/import/rows.ts';

const FILE_BYTES_PER_PART = 2 ** 20;
// A pipe has no size, so the fewest parts must still do for a large catalogue.
const MIN_PARTS = 256;
const MAX_PARTS = 16_384;
const MAX_BUFFERED_LENGTH = 4 * 2 ** 20;

/** Groups more rows than fit in memory: a hash of the key deals them into parts, and each part is grouped by itself. */
export class RowsOnDisk implements RowGroups {
  readonly #dir: string;
  readonly #partCount: number;
  readonly #buffered = new Map<number, string>();
  readonly #written = new Set<number>();
  readonly #onProgress: (share: number) => void;
  #bufferedLength = 0;

  constructor(scratchDir: string, fileBytes: number, onProgress: (share: number) => void) {
    this.#dir = mkdtempSync(join(scratchDir, 'rows-'));
    this.#partCount = Math.min(Math.max(Math.ceil(fileBytes / FILE_BYTES_PER_PART), MIN_PARTS), MAX_PARTS);
    this.#onProgress = onProgress;
  }

  add(key: string, row: Row): void {
    const part = Math.floor((hashText(key) / 2 ** 32) * this.#partCount);
    // readline takes these two for line ends, and JSON leaves them bare.
    const json = JSON.stringify([key, row]).replace(
      /[\u2028\u2029]/g,
      (char) => `\\u${char.charCodeAt(0).toString(16)}`,
    );
    const line = `${json}\n`;
    this.#buffered.set(part, (this.#buffered.get(part) ?? '') + line);
    this.#bufferedLength += line.length;
    if (this.#bufferedLength > MAX_BUFFERED_LENGTH) this.#flush();
  }

  async drain(visit: (group: Group, key: string) => void): Promise<void> {
    this.#flush();
    for (const [done, part] of [...this.#written].entries()) {
      const groups = new RowsInMemory();
      for await (const line of createInterface(createReadStream(this.#pathOf(part)))) {
        groups.add(...(JSON.parse(line) as [string, Row]));
      }
      rmSync(this.#pathOf(part));
      groups.drain(visit);
      this.#onProgress((done + 1) / this.#written.size);
    }
  }

  #flush(): void {
    for (const [part, lines] of this.#buffered) {
      appendFileSync(this.#pathOf(part), lines);
      this.#written.add(part);
    }
    this.#buffered.clear();
    this.#bufferedLength = 0;
  }

  #pathOf(part: number): string {
    return join(this.#dir, `${part}.jsonl`);
  }
}
