import { open } from 'node:fs/promises';
import { type Reading, type ReadOutcome, readCatalog } from '../../shared/catalog/import/read-catalog.ts';
import type { RowGroups } from '../../shared/catalog/import/rows.ts';
import { Failure } from '../failure.ts';
import { rowsOnDisk } from './rows-on-disk.ts';

export interface Check extends Omit<Reading, 'maxRows' | 'createGroups'> {
  scratchDir: string;
  onProgress(stage: string, share: number): void;
}

/** Reads a file of any size once, so a pipe will do, and keeps its rows on disk. */
export async function checkFile(path: string, { scratchDir, onProgress, ...reading }: Check): Promise<ReadOutcome> {
  const file = await open(path);
  try {
    const stats = await file.stat();
    if (stats.isDirectory()) throw new Failure(`${path} is a folder. Name the file to import.`);
    async function* chunks(): AsyncGenerator<Uint8Array> {
      const stream = file.createReadStream({ autoClose: false });
      for await (const chunk of stream) {
        yield chunk;
        onProgress('Reading', stats.size > 0 ? stream.bytesRead / stats.size : 0);
      }
    }
    const createGroups = (): RowGroups => rowsOnDisk(scratchDir, stats.size, (share) => onProgress('Checking', share));
    return await readCatalog(chunks(), { ...reading, maxRows: Number.POSITIVE_INFINITY, createGroups });
  } finally {
    await file.close();
  }
}
