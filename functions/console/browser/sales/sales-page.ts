import { api, POLLED } from '../api.ts';
import { form } from '../kit/actions.ts';
import { type Content, h } from '../kit/dom.ts';
import { accepted } from '../kit/errors.ts';
import { choiceField, optional, textField } from '../kit/fields.ts';
import { afterTyping, live } from '../kit/live.ts';
import { muted, row, toolbar } from '../kit/widgets.ts';
import { addressOf, heading, link, remember, type Visit } from '../navigation.ts';
import { session } from '../session.ts';
import { saleSummary } from './sale-summary.ts';

const STATES = { '': 'Any', open: 'Open', paused: 'Paused', upcoming: 'Upcoming', ended: 'Ended' };

export function salesPage({ query, signal }: Visit): Content {
  const search = optional(textField('Search by title or id', 'q', { type: 'search', value: query.q, maxlength: 255 }));
  const state = choiceField('State', 'state', STATES, query.state as keyof typeof STATES);
  let { cursor } = query;
  const filters = (): Visit['query'] => ({ q: search.read() ?? undefined, state: state.read() || undefined });

  const list = live(2000, signal, async () => {
    const { items, nextCursor } = await accepted(api.admin.listSales({ ...filters(), cursor }, POLLED));
    const isFiltered = Object.values(filters()).some(Boolean);
    if (items.length === 0) return muted(isFiltered ? 'No sale matches.' : 'There are no sales yet.');
    const cards = items.map((sale) => h('section', { class: 'card' }, saleSummary(sale)));
    const first = cursor && link('First page', 'sales', filters());
    const next = nextCursor && link('Next page', 'sales', { ...filters(), cursor: nextCursor });
    return [h('div', { class: 'columns sales' }, cards), row(first, next)];
  });

  const controls = form(toolbar(search, state));
  const refreshSoon = afterTyping(list.refresh);
  controls.oninput = () => {
    cursor = undefined;
    remember('sales', filters());
    refreshSoon();
  };
  const create = h('a', { class: 'button primary end', href: addressOf('new-sale') }, 'New sale');
  return [heading('Sales', session.may('admin') && create), controls, list];
}
