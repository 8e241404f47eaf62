import { api, once } from '../api.ts';
import { button, form } from '../kit/actions.ts';
import { type Content, h } from '../kit/dom.ts';
import { choiceField, inputs, integerField, textField } from '../kit/fields.ts';
import { counted, itemName } from '../kit/format.ts';
import { card, notice, row } from '../kit/widgets.ts';
import type { Panel } from './sale-controls.ts';

export function restockCard(saleId: string, refresh: () => Promise<void>): Panel {
  const item = choiceField<string>('Item', 'itemId', {});
  // A phone's numeric keyboard has no minus.
  const delta = integerField('Units to add (negative to cut)', 'delta', undefined, { inputmode: 'text' });
  const reason = textField('Reason', 'reason', { maxlength: 500 });

  async function restock(): Promise<Content> {
    const change = { itemId: item.read(), delta: delta.read(), reason: reason.read() };
    await once([saleId, change], (options) => api.admin.adjustStock(saleId, change, options));
    // An empty form cannot be sent a second time.
    for (const { control } of [delta, reason]) control.value = '';
    await refresh();
    return notice('good', `${change.delta > 0 ? 'Added' : 'Cut'} ${counted(Math.abs(change.delta), 'unit')}.`);
  }

  const submit = row(button('Change stock', restock, { class: 'primary' }));
  return {
    element: card('Restock', form(inputs(item, delta, reason), submit)),
    // It only adds, so that a poll never changes what the operator has chosen.
    show({ items }) {
      const offered = new Set([...item.control.options].map(({ value }) => value));
      for (const each of items.filter(({ id }) => !offered.has(id))) {
        item.control.append(h('option', { value: each.id }, `${itemName(each)} (${each.sku ?? each.id})`));
      }
    },
  };
}
