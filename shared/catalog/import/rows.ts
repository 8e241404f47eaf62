/** What a column can mean, under the names that the option `columns` uses. */
export const FIELDS = [
  'id',
  'title',
  'description',
  'shortDescription',
  'status',
  'published',
  'visibility',
  'hidden',
  'category',
  'fallbackCategory',
  'type',
  'brand',
  'images',
  'moreImages',
  'imagePosition',
  'variantImage',
  'currency',
  'parent',
  'position',
  'variantId',
  'sku',
  'price',
  'compareAtPrice',
  'salePrice',
  'saleStarts',
  'saleEnds',
  'stock',
  'tracked',
  'inStock',
] as const;

export type Field = (typeof FIELDS)[number];

/** `slot` is the same in all rows, so that a value can find a name that only another row gives. */
export type OptionCell = [slot: string, name: string, value: string];

/** One row of a file, as plain data that can wait on disk. Blank cells are left out. */
export interface Row extends Partial<Record<Field, string>> {
  number: number;
  options?: OptionCell[];
  /** A line of JSON that holds a whole product in the API's form. */
  product?: object;
}

/** Rows that share a key, in the file's order. */
export type Group = [Row, ...Row[]];

/** Brings together rows that may stand anywhere in a file. */
export interface RowGroups {
  add(key: string, row: Row): void;
  /** Hands over each group once, and forgets it. */
  drain(visit: (group: Group, key: string) => void): void | Promise<void>;
}

/** Twice what a product's variants and images can need. */
export const MAX_GROUP_ROWS = 5000;

export class RowsInMemory implements RowGroups {
  readonly #groups = new Map<string, Group>();

  /** A group stops growing one row past the limit, which is enough for it to be refused. */
  add(key: string, row: Row): void {
    const group = this.#groups.get(key);
    if (!group) this.#groups.set(key, [row]);
    else if (group.length <= MAX_GROUP_ROWS) group.push(row);
  }

  drain(visit: (group: Group, key: string) => void): void {
    for (const [key, group] of this.#groups) {
      this.#groups.delete(key);
      group.sort((a, b) => a.number - b.number);
      visit(group, key);
    }
  }
}
