import { Unreadable } from './findings.ts';
import type { Intake } from './intake.ts';
import { Layout, MAX_COLUMNS } from './layout.ts';
import type { ImportOptions } from './options.ts';
import { refuseHeader } from './suggest-columns.ts';

/** Rows that each name their own cells, as in JSON and XML. The header grows as new names appear. */
export class KeyedRows {
  readonly #options: ImportOptions;
  readonly #intake: Intake;
  readonly #columns = new Map<string, number>();
  #header: { layout: Layout; row: number } | undefined;

  constructor(options: ImportOptions, intake: Intake) {
    this.#options = options;
    this.#intake = intake;
  }

  add(row: number, entries: Iterable<[key: string, text: string]>): void {
    const columns = this.#columns;
    const cells: string[] = [];
    for (const [key, text] of entries) {
      if (!columns.has(key)) columns.set(key, columns.size);
      cells[columns.get(key) ?? 0] = text;
    }
    if (columns.size > MAX_COLUMNS) {
      throw new Unreadable({ row, message: `A file may have ${MAX_COLUMNS} keys at most.` });
    }
    if (columns.size !== this.#header?.layout.headers.length) {
      const layout = new Layout([...columns.keys()], this.#options);
      if (layout.missingFields.includes('id')) throw refuseHeader(layout, row, this.#options);
      this.#header = { layout, row: this.#header?.row ?? row };
      this.#intake.useLayout(layout, row);
    }
    this.#intake.addCells(row, cells);
  }

  /** Any key but the id may first appear in the last row. */
  end(): void {
    const header = this.#header;
    if (header && header.layout.gaps.length > 0) throw refuseHeader(header.layout, header.row, this.#options);
  }
}
