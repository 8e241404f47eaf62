import { MAX_JSON_DEPTH } from '../../runtime/json-value.ts';
import { UNSTORABLE } from '../../runtime/text.ts';
import { type Cells, NO_CURRENCY } from './cells.ts';
import { quote, Unreadable } from './findings.ts';
import { orphanProblem, woocommerce } from './formats/woocommerce.ts';
import { Layout, MAX_COLUMNS } from './layout.ts';
import { FIELDS, type Group, type Row, type RowGroups } from './rows.ts';
import { refuseHeader } from './suggest-columns.ts';
import { isDecisive, UNREAD_BUT_DECISIVE } from './unread-columns.ts';

const SUSPECT = /[\0\p{Cs}\ufffd]/u;
const NOT_STORABLE = 'The text holds a NUL or half of a surrogate pair, which no store can keep.';
// No product's JSON nests deeper than its variants' attributes.
const MAX_DEPTH = 3 + MAX_JSON_DEPTH;

/** Files each row under the product that it belongs to. */
export class Intake {
  /** It has no columns until a header is found, nor in a file of whole products. */
  layout = new Layout([], {});
  readonly cells: Cells;
  readonly #maxRows: number;
  readonly #byId: RowGroups;
  /** Rows that name their product by its SKU, and for each product with a SKU a stub that gives its id. */
  readonly #bySku: RowGroups;
  /** The places of unread columns that refuse the file as soon as they hold a value. */
  #decisive = new Set<number>();
  /** The place of each name that keyed rows have used. */
  readonly #keys = new Map<string, number>();
  #headerRow: number | undefined;

  constructor(cells: Cells, createGroups: () => RowGroups, maxRows: number) {
    this.cells = cells;
    this.#maxRows = maxRows;
    this.#byId = createGroups();
    this.#bySku = createGroups();
  }

  useLayout(layout: Layout, row: number): void {
    layout.checkDistinct(row);
    if (!isStorable(layout.headers, 1)) {
      throw new Unreadable({ row, message: `${NOT_STORABLE} If the file is UTF-16, set the option "charset".` });
    }
    // Keyed rows bring a longer header again and again, and only its new columns need a look.
    const known = this.layout.headers.length;
    const isNew = (at: number): boolean => at >= known && isDecisive(layout.headers[at] ?? '');
    this.#decisive = new Set(layout.unexplainedPlaces().filter((at) => this.#decisive.has(at) || isNew(at)));
    this.#headerRow ??= row;
    this.layout = layout;
    this.cells.headers = layout.headersByField();
    // A feed's prices name their own currency.
    const hasCurrency = this.cells.options.currency || layout.has('currency') || layout.format.name === 'feed';
    if (!hasCurrency) throw new Unreadable({ message: `The file ${NO_CURRENCY}` });
  }

  checkRowCount(number: number): void {
    if (number <= this.#maxRows) return;
    const message = `One request may have ${this.#maxRows} rows at most. "breakwater import" takes a file of any size.`;
    throw new Unreadable({ row: number, message });
  }

  refuseRow(number: number, message: string): void {
    this.cells.fail({ number }, undefined, message);
  }

  addCells(number: number, texts: string[]): void {
    const { cells, layout } = this;
    const row = layout.read(number, texts);
    if (texts.some((text) => SUSPECT.test(text))) this.#checkText(row);
    for (const at of this.#decisive) {
      if (!texts[at]?.trim()) continue;
      this.#decisive.delete(at);
      cells.errors.add({ row: number, column: layout.headers[at], message: UNREAD_BUT_DECISIVE });
    }
    cells.observePrices(row);
    const owner = layout.format.ownerOf(row, cells);
    if ('sku' in owner) this.#bySku.add(owner.sku, row);
    else if (owner.id === undefined) cells.fail(row, layout.has('id') ? 'id' : 'sku', 'The row names no product.');
    else {
      this.#byId.add(owner.id, row);
      if (layout.format === woocommerce && row.sku && !row.parent) this.#bySku.add(row.sku, { number, id: owner.id });
    }
  }

  /** A row that names its own cells, as in JSON and XML. The header grows as new names appear. */
  addKeyed(row: number, entries: Iterable<[key: string, text: string]>): void {
    const keys = this.#keys;
    const texts: string[] = [];
    for (const [key, text] of entries) {
      if (!keys.has(key)) keys.set(key, keys.size);
      texts[keys.get(key) ?? 0] = text;
    }
    if (keys.size > MAX_COLUMNS) throw new Unreadable({ row, message: `A file may have ${MAX_COLUMNS} keys at most.` });
    if (this.#headerRow === undefined || keys.size > this.layout.headers.length) {
      const layout = new Layout([...keys.keys()], this.cells.options);
      if (layout.missingFields.includes('id')) throw refuseHeader(layout, row, this.cells.options);
      this.useLayout(layout, row);
    }
    this.addCells(row, texts);
  }

  addProduct(number: number, product: { id?: unknown; variants: unknown }): void {
    const row = { number, product };
    if (typeof product.id !== 'string') this.refuseRow(number, 'The product needs an "id", as a string.');
    else if (isStorable(product, MAX_DEPTH)) this.#byId.add(product.id, row);
    else this.refuseRow(number, 'The line holds a NUL, half of a surrogate pair, or more nesting than a product has.');
  }

  /** Call once, after the last row. */
  async forEachProduct(visit: (rows: Group, id: string) => void): Promise<void> {
    const { cells, layout } = this;
    // Any key but the id may first appear in the last row.
    if (this.#headerRow && layout.gaps.length > 0) throw refuseHeader(layout, this.#headerRow, cells.options);
    await this.#bySku.drain((rows, sku) => {
      const [parent, twin] = rows.filter((row) => row.parent === undefined);
      for (const row of rows) {
        if (row.parent === undefined) continue;
        if (parent?.id === undefined) cells.fail(row, 'parent', orphanProblem(row));
        else if (!twin) this.#byId.add(parent.id, row);
        else cells.fail(row, 'parent', `Rows ${parent.number} and ${twin.number} both have the SKU ${quote(sku)}.`);
      }
    });
    await this.#byId.drain(visit);
  }

  #checkText(row: Row): void {
    if (!isStorable(row, MAX_DEPTH)) {
      const field = FIELDS.find((field) => UNSTORABLE.test(row[field] ?? ''));
      this.cells.fail(row, field, NOT_STORABLE);
    }
    for (const field of ['title', 'description'] as const) {
      if (!row[field]?.includes('\ufffd')) continue;
      this.cells.warn(row, field, 'The text holds "\ufffd": a letter was lost when it was read in the wrong encoding.');
    }
  }
}

function isStorable(value: unknown, depth: number): boolean {
  if (typeof value === 'string') return !UNSTORABLE.test(value);
  if (typeof value !== 'object' || value === null) return true;
  return (
    depth > 0 && Object.entries(value).every(([key, inner]) => !UNSTORABLE.test(key) && isStorable(inner, depth - 1))
  );
}
