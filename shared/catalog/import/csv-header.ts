import { CsvError, type Options, parse } from 'csv-parse/sync';
import { Unreadable } from './findings.ts';
import { foreignExportProblem } from './formats/foreign.ts';
import { headerKey, Layout, MAX_COLUMNS } from './layout.ts';
import type { ImportOptions } from './options.ts';
import { guessField, refuseHeader } from './suggest-columns.ts';

const DELIMITERS = [',', ';', '\t', '|'];
const MAX_HEADER_ROW = 50;

export const CSV_SYNTAX: Options = {
  record_delimiter: ['\r\n', '\n', '\r'],
  relax_column_count: true,
  trim: true,
  // Past this many cells a delimiter is text, and so counts towards the size of the row.
  ignore_last_delimiters: MAX_COLUMNS + 1,
};

export interface Header {
  layout: Layout;
  delimiter: string;
  row: number;
  startByte: number;
}

/** The first row that names the columns of a catalogue, under any delimiter. Rows above it are titles. */
export function findHeader(head: Uint8Array, options: ImportOptions): Header {
  const candidates: Header[] = [];
  for (const delimiter of DELIMITERS) {
    for (const { cells, ...place } of firstRows(head, delimiter)) {
      const problem = options.format ? undefined : foreignExportProblem(cells.map(headerKey));
      if (problem) throw new Unreadable({ row: place.row, message: problem });
      const header = { ...place, delimiter, layout: new Layout(cells, options) };
      if (header.layout.gaps.length > 0) candidates.push(header);
      else if (cells.length <= MAX_COLUMNS) return header;
      else throw new Unreadable({ row: place.row, message: `A file may have ${MAX_COLUMNS} columns at most.` });
    }
  }
  const [best] = candidates
    .map((header) => ({ ...header, score: likeness(header.layout.headers) }))
    .sort((a, b) => b.score - a.score || a.row - b.row);
  if (best) throw refuseHeader(best.layout, best.row, options);
  throw new Unreadable({ message: `The file has no header in its first ${MAX_HEADER_ROW} rows.` });
}

/** How much a row looks like a header: it has several cells, and some are names of fields. */
function likeness(cells: string[]): number {
  return Math.min(cells.filter(Boolean).length, 3) + new Set(cells.map(guessField).filter(Boolean)).size;
}

function firstRows(head: Uint8Array, delimiter: string): { cells: string[]; row: number; startByte: number }[] {
  const rows: ReturnType<typeof firstRows> = [];
  let startByte = 0;
  const on_record: Options['on_record'] = (cells, { records, bytes }) => {
    if (cells.some(Boolean)) rows.push({ cells, row: records, startByte });
    startByte = bytes;
    return null;
  };
  try {
    parse(head, { ...CSV_SYNTAX, delimiter, relax_quotes: true, to: MAX_HEADER_ROW, on_record });
  } catch (error) {
    // The head may end inside a quoted cell, and all delimiters but one are wrong.
    if (!(error instanceof CsvError)) throw error;
  }
  return rows;
}
