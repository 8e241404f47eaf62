import type { Product } from '../../../../shared/client/client.ts';
import { api, POLLED } from '../api.ts';
import { actionGroup, button, pressOnEnter } from '../kit/actions.ts';
import { fill, h } from '../kit/dom.ts';
import { accepted } from '../kit/errors.ts';
import { type Field, InputError, optional, textField } from '../kit/fields.ts';
import { afterTyping } from '../kit/live.ts';
import { folded, toolbar } from '../kit/widgets.ts';
import type { ItemList } from './item-list.ts';

export interface ItemPicker {
  element: HTMLElement;
  /** Throws if something was typed and not added, so that it is not dropped unseen. */
  checkNothingPending(): void;
}

/** Adds a product's variants to the list, or an item that is in no catalogue. */
export function itemPicker(list: ItemList, currency: Field<string>): ItemPicker {
  const productId = textField('Product id', 'product', { list: 'products', placeholder: 'Search by title or id' });
  const suggestions = h('datalist', { id: 'products' });
  const title = textField('Name of the item', 'ownTitle', { maxlength: 255 });
  const sku = optional(textField('SKU', 'ownSku', { maxlength: 255 }));

  async function suggest(): Promise<void> {
    const query = { q: productId.control.value.trim() || undefined, limit: 20 };
    // Any id can be typed without them, so their failure is not worth a message.
    const page = await accepted(api.admin.listProducts(query, POLLED)).catch(() => undefined);
    fill(
      suggestions,
      page?.items.map((product) => h('option', { value: product.id }, product.title)),
    );
  }

  async function addProduct(): Promise<void> {
    const product = await accepted(api.admin.getProduct(productId.read()));
    checkFits(product);
    currency.control.value = product.currency;
    const variants = product.variants.map(({ id, sku, options, price }) => ({
      productId: product.id,
      variantId: id,
      title: product.title,
      sku,
      options,
      price,
    }));
    list.add(variants.filter((variant) => !list.has(variant)));
    productId.control.value = '';
  }

  function checkFits(product: Product): void {
    if (product.variants.length === 0) throw new InputError(productId.control, 'is a product with no variants to sell');
    if (!list.isEmpty && product.currency !== currency.read()) {
      throw new InputError(productId.control, `is priced in ${product.currency}, and this sale in ${currency.read()}`);
    }
  }

  function addOwn(): void {
    list.add([{ productId: null, variantId: null, title: title.read(), sku: sku.read(), options: {} }]);
    for (const { control } of [title, sku]) control.value = '';
  }

  productId.control.oninput = afterTyping(suggest);
  suggest();
  return {
    element: actionGroup(
      toolbar(productId, pressOnEnter(button('Add its variants', addProduct), productId), suggestions),
      folded(
        'An item that is in no catalogue',
        toolbar(title, sku, pressOnEnter(button('Add the item', addOwn), title, sku)),
      ),
    ),
    checkNothingPending() {
      const pending = [productId, title, sku].find(({ control }) => control.value.trim() !== '');
      if (pending) throw new InputError(pending.control, 'was typed but not added. Add it, or clear the field');
    },
  };
}
