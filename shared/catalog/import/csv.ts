import { CsvError, parse } from 'csv-parse/stream';
import { CSV_SYNTAX, findHeader } from './csv-header.ts';
import { Unreadable } from './findings.ts';
import type { Intake } from './intake.ts';
import { withStandardQuotes } from './php-quotes.ts';
import { MAX_ROW_LENGTH, type Text } from './text.ts';

// Without tabs, quotes are read strictly: a lenient parser lets one stray quote swallow the rows after it.
const STRAY_QUOTE = 'A quote (") is out of place. Put the whole cell in quotes, and write a quote inside it twice.';
const SYNTAX_PROBLEMS: Record<string, string> = {
  CSV_QUOTE_NOT_CLOSED: 'A quote (") opens a cell and is never closed. Is the file cut short?',
  CSV_MAX_RECORD_SIZE: 'The row is over 1 MB. Is a quote (") left open?',
};

export async function readCsv(text: Text, intake: Intake): Promise<void> {
  const head = new TextEncoder().encode(text.head);
  const { layout, delimiter, row: headerRow, startByte } = findHeader(head, intake.cells.options);
  intake.useLayout(layout, headerRow);
  const width = layout.headers.length;
  // Programs that write tabs seldom quote, so `27" screen` stands bare in their cells.
  const isTabbed = delimiter === '\t';
  let row = headerRow - 1;

  function take(cells: string[]): null {
    intake.checkRowCount(++row);
    if (row === headerRow || cells.every((cell) => cell.trim() === '')) return null;
    if (isTabbed && cells.some(hasSwallowedRows)) intake.refuseRow(row, STRAY_QUOTE);
    else if (cells.length <= width) intake.addCells(row, cells);
    else {
      const advice = `Put quotes around a cell that holds ${JSON.stringify(delimiter)}`;
      intake.refuseRow(row, `The row has ${cells.length} cells, and the header has ${width}. ${advice}.`);
    }
    return null;
  }

  async function* fromHeader(): AsyncGenerator<string> {
    yield new TextDecoder().decode(head.subarray(startByte));
    yield* text.rest;
  }

  const parser = parse({
    ...CSV_SYNTAX,
    delimiter,
    relax_quotes: isTabbed,
    max_record_size: MAX_ROW_LENGTH,
    on_record: take,
  });
  try {
    await ReadableStream.from(withStandardQuotes(fromHeader(), delimiter))
      .pipeThrough(new TextEncoderStream())
      .pipeTo(parser.writable);
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw new Unreadable({ row: row + 1, message: SYNTAX_PROBLEMS[error.code] ?? STRAY_QUOTE });
  }
}

function hasSwallowedRows(cell: string): boolean {
  return cell.startsWith('"') && cell.includes('\t') && /[\r\n]/.test(cell);
}
