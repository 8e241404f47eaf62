import type { Sale } from '../../../../shared/client/client.ts';
import { actionGroup, button } from '../kit/actions.ts';
import { fill, h } from '../kit/dom.ts';
import { amountField, type Field, integerField } from '../kit/fields.ts';
import { itemName } from '../kit/format.ts';
import { muted, stack } from '../kit/widgets.ts';
import { newItemId } from './item-ids.ts';
import { itemCell } from './sale-summary.ts';

type Description = Pick<Sale['items'][number], 'productId' | 'variantId' | 'title' | 'sku' | 'options'>;

/** Something that can be put on sale. It has an id and a stock only if the sale has it already. */
export type Candidate = Description & { id?: string; price?: number; initialStock?: number };

export type ChosenItem = Description & { id: string; price: number; initialStock: number };

interface Row {
  element: HTMLElement;
  item: Description & { id: string };
  price: Field<number>;
  initialStock: Field<number>;
}

/** The items of a sale that is being made or edited, each with its price and its units. */
export class ItemList {
  readonly #list = stack();
  readonly element = actionGroup(this.#list);
  readonly #currency: () => string;
  /** The id of a removed item is not given out again, since the sale may still have that item. */
  readonly #ids = new Set<string>();
  #rows: Row[] = [];

  constructor(currency: () => string, items: Candidate[]) {
    this.#currency = currency;
    this.add(items);
  }

  get isEmpty(): boolean {
    return this.#rows.length === 0;
  }

  has({ productId, variantId }: Candidate): boolean {
    return this.#rows.some(({ item }) => item.productId === productId && item.variantId === variantId);
  }

  add(candidates: Candidate[]): void {
    this.#rows.push(...candidates.map((candidate) => this.#rowOf(candidate)));
    this.#draw();
  }

  read(): ChosenItem[] {
    return this.#rows.map(({ item, price, initialStock }) => ({
      ...item,
      price: price.read(),
      initialStock: initialStock.read(),
    }));
  }

  #rowOf(candidate: Candidate): Row {
    const { productId, variantId, title, sku, options } = candidate;
    const id = candidate.id ?? newItemId(productId ? [productId, variantId ?? ''] : [sku ?? title ?? ''], this.#ids);
    this.#ids.add(id);
    const item = { id, productId, variantId, title, sku, options };
    const isOnSale = candidate.id !== undefined;
    const price = amountField('Price', '', this.#currency, candidate.price);
    const initialStock = integerField(isOnSale ? 'Units at first' : 'Units', '', candidate.initialStock, {
      readonly: isOnSale,
    });
    for (const { control } of [price, initialStock]) control.ariaLabel += ` of ${itemName(item)}`;
    const remove = button('Remove', () => {
      this.#rows = this.#rows.filter((row) => row.item !== item);
      this.#draw();
    });
    const element = h('div', { class: 'columns inputs sale-item' }, itemCell(item), price, initialStock, remove);
    return { element, item, price, initialStock };
  }

  #draw(): void {
    for (const [index, { price, initialStock }] of this.#rows.entries()) {
      price.control.name = `items.${index}.price`;
      initialStock.control.name = `items.${index}.initialStock`;
    }
    fill(this.#list, this.isEmpty ? muted('No items yet.') : this.#rows);
  }
}
