import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { expect } from 'vitest';
import { ImportOptions } from '../../shared/catalog/import/options.ts';
import { readCatalog } from '../../shared/catalog/import/read-catalog.ts';
import { RowsInMemory } from '../../shared/catalog/import/rows.ts';
import { Runtime } from '../../shared/runtime/runtime.ts';
import { readSettings } from '../../shared/runtime/settings.ts';

export const fixturePath = (name: string) => join(import.meta.dirname, 'fixtures', name);
export const fixture = (name: string) => readFileSync(fixturePath(name), 'utf8');

export const tableOf = (name: string): string[][] =>
  parse(fixture(name), { bom: true, delimiter: name.endsWith('.tsv') ? '\t' : ',', relax_column_count: true });

export function csvOf(table: string[][], delimiter = ',', lineEnd = '\n') {
  const cell = (text: string) =>
    /["\r\n]/.test(text) || text.includes(delimiter) ? `"${text.replaceAll('"', '""')}"` : text;
  return table.map((row) => row.map(cell).join(delimiter) + lineEnd).join('');
}

/** Reads a file, or its chunks, on 1 March 2027. `byId` holds the products. */
export async function read(file: string | Uint8Array | Uint8Array[], options = {}, env = {}) {
  const byId = {};
  const outcome = await readCatalog(Array.isArray(file) ? file : [Buffer.from(file)], {
    options: ImportOptions.parse({ currency: 'USD', ...options }),
    runtime: new Runtime(readSettings(env), { now: () => Date.parse('2027-03-01T12:00:00Z') }),
    maxRows: 100_000,
    createGroups: () => new RowsInMemory(),
    onProduct: (product) => Object.assign(byId, { [product.id]: product }),
  });
  return { errors: [], ...outcome, byId };
}

export async function productsOf(file, options = {}) {
  const { errors, byId } = await read(file, options);
  expect(errors).toEqual([]);
  return byId;
}

/** A finding whose message holds `words`. */
export const finding = (row: number | undefined, column: string | undefined, words: string) => ({
  row,
  column,
  message: expect.stringContaining(words),
});
