import { createReadStream, rmSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { hashText } from '../../shared/catalog/import/codes.ts';
import { type Row, type RowGroups, RowsInMemory } from '../../shared/catalog/import/rows.ts';
import { Spool } from './spool.ts';

const FILE_BYTES_PER_PART = 2 ** 20;
// A pipe has no size, so the fewest parts must still do for a large catalogue.
const MIN_PARTS = 256;
const MAX_PARTS = 16_384;

/** Groups more rows than fit in memory: a hash of the key deals them into parts, and each part is grouped by itself. */
export function rowsOnDisk(scratchDir: string, fileBytes: number, onProgress: (share: number) => void): RowGroups {
  const spool = new Spool(scratchDir);
  const partCount = Math.min(Math.max(Math.ceil(fileBytes / FILE_BYTES_PER_PART), MIN_PARTS), MAX_PARTS);
  return {
    add(key, row) {
      // readline takes these two for line ends, and JSON leaves them bare.
      const line = JSON.stringify([key, row]).replace(
        /[\u2028\u2029]/g,
        (char) => `\\u${char.charCodeAt(0).toString(16)}`,
      );
      spool.add(Math.floor((hashText(key) / 2 ** 32) * partCount), line);
    },

    async drain(visit) {
      const paths = spool.flush();
      for (const [done, path] of paths.entries()) {
        const groups = new RowsInMemory();
        for await (const line of createInterface(createReadStream(path))) {
          groups.add(...(JSON.parse(line) as [string, Row]));
        }
        rmSync(path);
        groups.drain(visit);
        onProgress((done + 1) / paths.length);
      }
    },
  };
}
