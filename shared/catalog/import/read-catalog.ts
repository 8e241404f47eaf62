import type { Runtime } from '../../runtime/runtime.ts';
import type { ImportedProduct } from '../product-schema.ts';
import { assemble } from './assemble.ts';
import { Cells } from './cells.ts';
import { readCsv } from './csv.ts';
import { Findings, Unreadable } from './findings.ts';
import { Intake } from './intake.ts';
import { readJsonLines } from './json-lines.ts';
import type { ImportOptions } from './options.ts';
import type { ImportReport, RefusedImport } from './report.ts';
import type { RowGroups } from './rows.ts';
import { type Bytes, openText } from './text.ts';
import { layoutWarnings } from './unread-columns.ts';
import { readXmlFeed } from './xml-feed.ts';

export interface Reading {
  options: ImportOptions;
  runtime: Runtime;
  maxRows: number;
  createGroups(): RowGroups;
  /** A later row may still fail, so nothing may be written until the outcome is known. */
  onProduct(product: ImportedProduct): void;
}

type Summary = Omit<ImportReport, 'changed'>;

export type ReadOutcome = ({ kind: 'valid' } & Summary) | ({ kind: 'invalid' } & RefusedImport);

/** Reads and checks a whole file. Its own memory does not grow with the file: rows wait in the caller's groups. */
export async function readCatalog(bytes: Bytes, reading: Reading): Promise<ReadOutcome> {
  const errors = new Findings();
  try {
    const summary = await readProducts(bytes, reading, errors);
    if (errors.count === 0) return { kind: 'valid', ...summary };
    return { kind: 'invalid', errors: errors.listed, errorCount: errors.count };
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    errors.add(error.finding);
    return { kind: 'invalid', errors: errors.listed, errorCount: errors.count, suggestion: error.suggestion };
  }
}

async function readProducts(bytes: Bytes, reading: Reading, errors: Findings): Promise<Summary> {
  const { runtime, maxRows, createGroups, onProduct } = reading;
  const text = await openText(bytes, reading.options.charset);
  if (text.head.trim() === '') throw new Unreadable({ message: 'The file is empty.' });
  const [read, options] = readerOf(text.head, reading.options);
  const cells = new Cells(options, runtime, errors);
  const intake = new Intake(cells, createGroups, maxRows);
  await read(text, intake);

  const counts = { products: 0, drafts: 0, variants: 0 };
  const currencies = new Set<string>();
  await intake.forEachProduct((rows, id) => {
    const product = assemble(id, rows, intake, runtime);
    if (!product || errors.count > 0) return;
    counts.products++;
    if (product.status === 'draft') counts.drafts++;
    counts.variants += product.variants.length;
    currencies.add(product.currency);
    onProduct({ ...product, id });
  });
  if (counts.products + errors.count === 0) errors.add({ message: 'The file has no rows of products.' });

  const { warnings } = cells;
  for (const message of layoutWarnings(intake.layout)) warnings.add({ message });
  return {
    format: intake.layout.format.name,
    ...counts,
    currencies: [...currencies].sort(),
    warnings: warnings.listed,
    warningCount: warnings.count,
  };
}

function readerOf(head: string, options: ImportOptions): [typeof readCsv, ImportOptions] {
  if (/^\s*<[?!a-z]/i.test(head)) return [readXmlFeed, { ...options, format: 'feed' }];
  // Also under a comment or a title, which is then refused by its line. No line of a CSV file begins with `{"key`.
  const isJson = /^\s*(?:\{|\[\s*[{\]])/.test(head) || /^\{ ?"\w/m.test(head);
  if (!isJson) return [readCsv, options];
  // Keys may first appear on any line, so they cannot tell a format.
  return [readJsonLines, { ...options, format: options.format ?? 'plain', decimal: options.decimal ?? 'point' }];
}
