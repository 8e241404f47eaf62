import type { Sale } from '../../../../shared/client/client.ts';
import { h } from '../kit/dom.ts';
import { duration, itemName, type NamedItem } from '../kit/format.ts';
import { badge, row, stockBar, titled } from '../kit/widgets.ts';
import { link } from '../navigation.ts';

export function saleSummary(sale: Sale): HTMLElement {
  const name = h('h3', {}, link(sale.title ?? sale.id, 'sale', { id: sale.id }));
  const heading = row(name, badge(sale.state), h('small', { class: 'end' }, timingOf(sale)));
  return h('div', { class: 'sale' }, heading, stockBar(sale));
}

export function timingOf({ state, serverTime, startsAt, endsAt }: Sale): string {
  const untilMs = (instant: string): number => Date.parse(instant) - Date.parse(serverTime);
  if (state === 'ended') return `ended ${duration(-untilMs(endsAt))} ago`;
  return untilMs(startsAt) > 0 ? `starts in ${duration(untilMs(startsAt))}` : `ends in ${duration(untilMs(endsAt))}`;
}

export function itemCell(item: NamedItem & { sku: string | null }): HTMLElement {
  return titled(itemName(item), item.sku && `SKU ${item.sku}`, item.id);
}
