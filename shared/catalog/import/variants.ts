import { isId } from '../../runtime/ids.ts';
import type { Cells } from './cells.ts';
import { hashText, MAX_SLUG_CHARACTERS, slug } from './codes.ts';
import { quote } from './findings.ts';
import type { Prices } from './prices.ts';
import type { Row } from './rows.ts';

/** The id of a product's only variant. */
export const DEFAULT_VARIANT = 'default';

const ROUNDED_CODE = /^\d[.,]\d+E\+\d+$/;

export type VariantOptions = [name: string, value: string][];

export interface DraftVariant extends Prices {
  row: Row;
  /** Where the file gives one. */
  id?: string;
  options: VariantOptions;
  stock: number | undefined;
}

/** Reads the options of a product's rows. A name need only stand in one of them. */
export function optionReader(rows: Row[], cells: Cells): (row: Row) => VariantOptions {
  const names = new Map<string, string>();
  for (const row of rows) {
    for (const [slot, name] of row.options ?? []) if (name && !names.has(slot)) names.set(slot, name);
  }
  return (row) => {
    const options = new Map<string, string>();
    for (const [slot, ownName, value] of row.options ?? []) {
      if (value === '') continue;
      const name = ownName || (names.get(slot) ?? `Option ${Number(slot)}`);
      if (options.has(name)) cells.fail(row, undefined, `Two options are called ${quote(name)}.`);
      options.set(name, value);
    }
    return [...options];
  };
}

/**
 * Gives each variant an id that depends on what it is, and never on where it stands, since sales name it.
 * Variants whose words come out alike all get a suffix, so that none takes over the id of another.
 */
export function finishVariants(drafts: DraftVariant[], cells: Cells): object[] {
  const names = drafts.map((draft) => draft.id ?? nameOf(draft));
  const uses = new Map<string, number>();
  for (const name of names) uses.set(name, (uses.get(name) ?? 0) + 1);

  const owners = new Map<string, Row>();
  return drafts.map(({ row, id: givenId, options, ...offer }, at) => {
    const name = names[at] ?? '';
    const isClear = givenId !== undefined || (name !== '' && uses.get(name) === 1);
    const id = isClear ? name : `${name || 'variant'}-${hashText(JSON.stringify([options, row.sku])).toString(36)}`;
    const twin = owners.get(id);
    if (twin) cells.fail(row, undefined, `The same variant as in row ${twin.number}. Remove one, or tell them apart.`);
    owners.set(id, row);
    if (ROUNDED_CODE.test(row.sku ?? '')) cells.warn(row, 'sku', `A spreadsheet has rounded this SKU to ${row.sku}.`);
    return { id, sku: row.sku, options: Object.fromEntries(options), ...offer };
  });
}

function nameOf({ row, options }: DraftVariant): string {
  if (options.length > 0) return slug(options.map(([, value]) => value).join(' '));
  if (row.sku === undefined) return DEFAULT_VARIANT;
  return isId(row.sku) && row.sku.length <= MAX_SLUG_CHARACTERS ? row.sku : slug(row.sku);
}
