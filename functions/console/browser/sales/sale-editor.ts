import type { Sale } from '../../../../shared/client/client.ts';
import { api, once } from '../api.ts';
import { button, form } from '../kit/actions.ts';
import { type Content, fill } from '../kit/dom.ts';
import { accepted, Refused } from '../kit/errors.ts';
import { InputError } from '../kit/fields.ts';
import { loaded } from '../kit/live.ts';
import { notice, row, stack } from '../kit/widgets.ts';
import { goTo, heading, link, type Visit } from '../navigation.ts';
import { saleForm, type Terms } from './sale-form.ts';
import { review } from './sale-review.ts';

export function newSalePage(): Content {
  return [heading('New sale'), editor()];
}

export function editSalePage({ query: { id = '' } }: Visit): Content {
  return [heading('Edit sale'), loaded(async () => editor(await accepted(api.admin.getSale(id))))];
}

/** Two steps: the fields, and then a review, from which alone the sale is saved. */
function editor(sale?: Sale): HTMLElement {
  const fields = saleForm(sale);
  const original = sale && fields.read();
  const cancel = sale ? link('Cancel', 'sale', { id: sale.id }) : link('Cancel', 'sales');
  const editing = stack(fields, row(button('Review', showReview, { class: 'primary' }), cancel));
  const reviewing = stack();

  async function showReview(): Promise<Content> {
    const [id, terms] = [fields.id.read(), fields.read()];
    const changes = differences(original, terms);
    if (Object.keys(changes).length === 0) return notice('info', 'Nothing has changed.');
    const save = button(sale ? 'Save changes' : 'Create sale', () => saveAndLeave(id, terms), { class: 'primary' });
    fill(reviewing, await review(id, terms, changes), row(save, button('Back', showFields)));
    editing.hidden = true;
    scrollTo(0, 0);
  }

  function showFields(): void {
    fill(reviewing);
    editing.hidden = false;
  }

  async function saveAndLeave(id: string, terms: Terms): Promise<void> {
    try {
      await (sale ? edit(sale, differences(original, terms)) : create(id, terms));
      goTo('sale', { id });
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      showFields();
      throw error.code === 'sale_exists' ? new InputError(fields.id.control, 'is taken. Choose another id') : error;
    }
  }

  return form(editing, reviewing);
}

function create(id: string, terms: Terms): Promise<Sale> {
  return once([id, terms], (options) => api.admin.createSale(id, terms, options));
}

/** Only what this operator changed is sent, so that it undoes nothing that another changed meanwhile. */
async function edit({ id, items }: Sale, changes: Partial<Terms>): Promise<Sale> {
  const pricesOf = (list: Sale['items']): string => JSON.stringify(list.map((item) => [item.id, item.price]));
  // The API replaces the list of items whole.
  if (changes.items && pricesOf((await accepted(api.admin.getSale(id))).items) !== pricesOf(items)) {
    throw new Error('The items have been changed since you opened this page. Reload it to see them.');
  }
  return await accepted(api.admin.editSale(id, changes));
}

function differences(before: Terms | undefined, after: Terms): Partial<Terms> {
  const isChanged = (name: keyof Terms): boolean => JSON.stringify(before?.[name]) !== JSON.stringify(after[name]);
  return Object.fromEntries(Object.entries(after).filter(([name]) => isChanged(name as keyof Terms)));
}
