import type { Runtime } from '../../runtime/runtime.ts';
import { CURRENCY_RULE, type Currency, findCurrency } from './currencies.ts';
import { type ShopTime, shopTime } from './dates.ts';
import { type Finding, Findings, quote } from './findings.ts';
import { Numbers, type Parsed } from './numbers.ts';
import type { ImportOptions } from './options.ts';
import type { Field, Group, Row } from './rows.ts';

// Spreadsheets translate TRUE and FALSE when they save. WooCommerce has -1 for a draft, and two kinds of visible.
const YES =
  /^(?:active|publish|published|visible|catalog|search|enabled|true|yes|y|1|wahr|vrai|verdadero|vero|waar|verdadeiro)$/;
const NO =
  /^(?:draft|archived|unlisted|inactive|private|pending|future|trash|hidden|staging|disabled|false|no|n|0|[-−]1|2|falsch|faux|falso|onwaar)$/;
export const NO_CURRENCY = 'names no currency. Set the option "currency" to a code such as USD.';
const STATUS_FIELDS = ['status', 'published', 'visibility'] as const;

/** Turns the cells of one file into values. A cell that will not turn is reported, and reading goes on. */
export class Cells {
  readonly options: ImportOptions;
  readonly errors: Findings;
  readonly warnings = new Findings();
  readonly time: ShopTime;
  /** The header of each field that the file has. */
  headers: ReadonlyMap<Field, string> = new Map();
  /** Whether findings name the row's id, since its number may not tell it from others. */
  namesItems = false;
  readonly #numbers: Numbers;

  constructor(options: ImportOptions, runtime: Runtime, errors: Findings) {
    this.options = options;
    this.errors = errors;
    this.time = shopTime(runtime.now(), options.timeZone ?? runtime.settings.timeZone);
    this.#numbers = new Numbers(options.decimal);
  }

  fail(row: Row, field: Field | undefined, message: string): undefined {
    this.errors.add(this.#finding(row, field, message));
  }

  warn(row: Row, field: Field | undefined, message: string): undefined {
    this.warnings.add(this.#finding(row, field, message));
  }

  observePrices(row: Row): void {
    for (const price of [row.price, row.salePrice, row.compareAtPrice]) {
      if (price) this.#numbers.observe(price, findCurrency(row.currency ?? this.options.currency ?? ''));
    }
  }

  /** A field of the product, which any of its rows may give, as long as they agree. */
  shared(rows: Row[], field: Field): string | undefined {
    return this.#agreed(rows, field, (row) => row[field]);
  }

  currency(rows: Group): Currency | undefined {
    const code = this.#agreed(rows, 'currency', (row) => row.currency?.toUpperCase()) ?? this.options.currency;
    if (!code) return this.fail(rows[0], 'currency', `The row ${NO_CURRENCY}`);
    return findCurrency(code) ?? this.fail(rows[0], 'currency', `The currency ${CURRENCY_RULE}, not ${quote(code)}.`);
  }

  /** A draft if any column says so. */
  status(rows: Row[]): 'active' | 'draft' {
    const answers = STATUS_FIELDS.map((field) => this.#agreed(rows, field, (row) => this.flag(row, field)));
    const isHidden = this.#agreed(rows, 'hidden', (row) => this.#yesOrNo(row, 'hidden'));
    return isHidden || answers.includes(false) ? 'draft' : 'active';
  }

  flag(row: Row, field: Field): boolean | undefined {
    const word = row[field]?.normalize('NFKC').toLowerCase().replace(/\.0+$/, '');
    if (word === undefined) return undefined;
    if (YES.test(word) || NO.test(word)) return YES.test(word);
    return this.fail(row, field, `${quote(row[field] ?? '')} is none of active, draft, true, false, 1 and 0.`);
  }

  price(row: Row, field: Field, currency: Currency): number | undefined {
    const text = row[field];
    if (text === undefined) return this.fail(row, field, 'The price is blank. Write 0 for a variant that is free.');
    return this.#take(row, field, this.#numbers.minorUnits(text, currency));
  }

  whole(row: Row, field: Field): number | undefined {
    const text = row[field];
    return text === undefined ? undefined : this.#take(row, field, this.#numbers.whole(text));
  }

  /** The count; without one, 0 for what is out of stock and otherwise undefined. */
  stock(row: Row): number | undefined {
    if (row.stock !== undefined) return this.whole(row, 'stock');
    const word = row.inStock?.toLowerCase().replace(/[\s_-]/g, '') ?? 'instock';
    if (/^(?:instock|(?:on)?backorder)$/.test(word)) return undefined;
    return word === 'outofstock' || this.flag(row, 'inStock') === false ? 0 : undefined;
  }

  /** By the numbers in a column, and otherwise as they are. Rows without one come last. */
  sorted(rows: Row[], field: Field): Row[] {
    const placed = rows.map((row) => ({ row, place: this.whole(row, field) ?? Number.MAX_SAFE_INTEGER }));
    return placed.sort((a, b) => a.place - b.place).map(({ row }) => row);
  }

  #finding({ number, id }: Row, field: Field | undefined, message: string): Finding {
    const item = this.namesItems && id ? `Item ${quote(id)}: ` : '';
    return { row: number, column: field && this.headers.get(field), message: item + message };
  }

  /** In a column that asks the opposite, a word such as "hidden" or "active" would be read the wrong way round. */
  #yesOrNo(row: Row, field: Field): boolean | undefined {
    const text = row[field];
    if (text === undefined || /^(?:true|yes|y|1|false|no|n|0)$/i.test(text)) return this.flag(row, field);
    return this.fail(row, field, `${quote(text)} is none of true, false, yes, no, 1 and 0.`);
  }

  #agreed<Value>(rows: Row[], field: Field, read: (row: Row) => Value | undefined): Value | undefined {
    let first: { row: Row; value: Value } | undefined;
    for (const row of rows) {
      const value = read(row);
      if (value === undefined) continue;
      first ??= { row, value };
      if (value === first.value) continue;
      const texts = `${quote(row[field] ?? '')} differs from ${quote(first.row[field] ?? '')} in row ${first.row.number}`;
      this.fail(row, field, `${texts}, which is the same product. Make them agree, or leave one blank.`);
    }
    return first?.value;
  }

  #take(row: Row, field: Field, parsed: Parsed): number | undefined {
    return typeof parsed === 'number' ? parsed : this.fail(row, field, `${quote(row[field] ?? '')} ${parsed.problem}.`);
  }
}
