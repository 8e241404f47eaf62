import { api } from '../api.ts';
import { button, form, pressOnEnter } from '../kit/actions.ts';
import { type Content, fill } from '../kit/dom.ts';
import { accepted } from '../kit/errors.ts';
import { textField } from '../kit/fields.ts';
import { loaded } from '../kit/live.ts';
import { card, stack, toolbar } from '../kit/widgets.ts';
import { heading, remember, type Visit } from '../navigation.ts';
import { shopperCard } from './shopper-card.ts';

export function shoppersPage({ query }: Visit): Content {
  const text = textField('Shopper id, order id or payment reference', 'q', {
    value: query.q,
    maxlength: 255,
    autofocus: true,
  });
  const results = stack();

  function lookUp(): void {
    const q = text.read();
    remember('shoppers', { q });
    fill(
      results,
      loaded(async () => (await findShoppers(q)).map(shopperCard)),
    );
  }

  if (query.q?.trim()) lookUp();
  const search = form(toolbar(text, pressOnEnter(button('Look up', lookUp, { class: 'primary' }), text)));
  return [heading('Shoppers'), card('Find a shopper', search), results];
}

/** Shops number their shoppers and their payments alike, so one text can lead to two shoppers. */
async function findShoppers(q: string): Promise<string[]> {
  const { shopperIds } = await accepted(api.payments.find({ q }));
  return shopperIds.length > 0 ? shopperIds : [q];
}
