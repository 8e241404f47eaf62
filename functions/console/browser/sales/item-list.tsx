import { decimalsOf } from '../../../../shared/catalog/import/currencies.ts';
import type { Sale } from '../../../../shared/client/client.ts';
import { Button } from '../kit/actions.tsx';
import { formatAmount } from '../kit/amounts.ts';
import { amount, type Field, integer } from '../kit/fields.ts';
import { useDraft, useForm } from '../kit/form.tsx';
import { counted, itemName } from '../kit/format.ts';
import { type Content, muted } from '../kit/widgets.tsx';
import { newItemId } from './item-ids.ts';
import { itemCell } from './sale-summary.tsx';

type Description = Pick<Sale['items'][number], 'productId' | 'variantId' | 'title' | 'sku' | 'options'>;

/** Something that can be put on sale, at a price in `currency`. */
export type Candidate = Description & { price?: number; currency: string };

type Row = Candidate & { id: string; initialStock?: number; stock?: number };

export interface ItemList {
  rows: Row[];
  view: Content;
  /** It leaves out the variants that are there already. */
  add(candidates: Candidate[]): void;
  read(): (Description & { id: string; price: number; initialStock: number })[];
  isChanged: boolean;
  reset(): void;
}

/** A sale's items as the server has them, with what the operator has added, removed and priced. */
export function useItemList(sale: Sale | undefined, currency: string, draft: string): ItemList {
  const nothing = { added: [] as Row[], removed: [] as string[] };
  const [{ added, removed }, change] = useDraft(`${draft} rows`, nothing);
  const all: Row[] = [...(sale?.items.map((item) => ({ ...item, currency: sale.currency })) ?? []), ...added];
  const rows = all.filter(({ id }) => !removed.includes(id));
  const form = useForm<Record<string, number>>(Object.assign({}, ...rows.map(fieldsOf)), { draft, path: 'items.' });

  function fieldsOf(row: Row, index: number): Record<string, Field<number>> {
    const about = (label: string, key: string) => ({
      name: `items.${index}.${key}`,
      'aria-label': `${label} of ${itemName(row)}`,
    });
    // Another currency keeps the figure that is shown, not its minor units.
    const initial = row.price === undefined ? '' : formatAmount(row.price, decimalsOf(row.currency));
    return {
      [`price ${row.id}`]: { ...amount('Price', currency, undefined, about('Price', 'price')), initial },
      [`units ${row.id}`]: integer('Units', row.initialStock, about('Units', 'initialStock')),
    };
  }

  function add(candidates: Candidate[]): void {
    // The id of a removed item is not given out again, since the sale may still have that item.
    const taken = new Set(all.map(({ id }) => id));
    const isThere = ({ productId, variantId }: Candidate): boolean =>
      productId !== null && rows.some((row) => row.productId === productId && row.variantId === variantId);
    const more = candidates
      .filter((each) => !isThere(each))
      .map((each) => {
        const { productId, variantId, sku, title } = each;
        const id = newItemId(productId ? [productId, variantId ?? ''] : [sku ?? title ?? ''], taken);
        taken.add(id);
        return { ...each, id };
      });
    change((was) => ({ ...was, added: [...was.added, ...more] }));
  }

  function read(): ReturnType<ItemList['read']> {
    const typed = form.read();
    return rows.map(({ id, productId, variantId, title, sku, options }) => {
      const [price = 0, initialStock = 0] = [typed[`price ${id}`], typed[`units ${id}`]];
      return { id, productId, variantId, title, sku, options, price, initialStock };
    });
  }

  function reset(): void {
    change(() => nothing);
    form.reset();
  }

  const view = rows.map((row) => (
    <div class="card columns inputs sale-item" key={row.id}>
      {itemCell(row)}
      {form.inputs(`price ${row.id}`)}
      {row.stock === undefined ? form.inputs(`units ${row.id}`) : muted(`${counted(row.stock, 'unit')} in stock`)}
      <Button label="Remove" run={() => change((was) => ({ ...was, removed: [...was.removed, row.id] }))} />
    </div>
  ));
  const isChanged = added.length + removed.length > 0 || form.isChanged;
  return { rows, view: rows.length > 0 ? view : muted('No items yet.'), add, read, isChanged, reset };
}
