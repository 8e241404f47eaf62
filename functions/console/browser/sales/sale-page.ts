import type { Sale } from '../../../../shared/client/client.ts';
import { api, POLLED } from '../api.ts';
import { type Content, h, refill } from '../kit/dom.ts';
import { accepted } from '../kit/errors.ts';
import { count, duration, moment, money, timeZone } from '../kit/format.ts';
import { live } from '../kit/live.ts';
import { badge, card, muted, notice, stockBar, table } from '../kit/widgets.ts';
import { heading, type Visit } from '../navigation.ts';
import { session } from '../session.ts';
import { queueCard } from './queue-card.ts';
import { restockCard } from './restock-card.ts';
import { controlsCard } from './sale-controls.ts';
import { itemCell, timingOf } from './sale-summary.ts';

export function salePage({ query: { id = '' }, signal }: Visit): Content {
  const refresh = (): Promise<void> => view.refresh();
  const header = h('div', { class: 'sale' });
  const controls = controlsCard(id, refresh);
  const restock = session.may('admin') ? restockCard(id, refresh) : undefined;
  const panels = restock ? [controls, restock] : [controls];
  for (const { element } of panels) element.hidden = true;

  async function draw(): Promise<Content> {
    const sale = await accepted(api.admin.getSale(id, POLLED));
    refill(header, describe(sale));
    for (const panel of panels) {
      panel.show(sale);
      panel.element.hidden = false;
    }
    const queue = sale.queue && (await accepted(api.queueAdmin.report(id, POLLED)));
    // Below the controls, so that it does not move them from under the pointer.
    const pause =
      sale.paused && sale.state !== 'ended' && notice('warn', 'Paused. Holds that exist can still be paid.');
    return [pause, card('Stock', stockBar(sale), itemsTable(sale)), queue && queueCard(sale, queue)];
  }

  const view = live(1000, signal, draw);
  return h('div', { class: 'stack sale-page' }, header, controls, view, restock);
}

function describe(sale: Sale): Content {
  const terms = [
    sale.id,
    `${moment(sale.startsAt)} to ${moment(sale.endsAt)} (${timeZone})`,
    sale.visibleAt && `visible from ${moment(sale.visibleAt)}`,
    `${count(sale.limitPerShopper)} per shopper`,
    `holds last ${duration(sale.holdSeconds * 1000)}`,
  ];
  const title = heading(sale.title ?? sale.id, badge(sale.state), h('small', {}, timingOf(sale)));
  return [title, muted(terms.filter(Boolean).join(' · '))];
}

function itemsTable({ items, currency }: Sale): HTMLElement {
  return table(items, {
    Item: itemCell,
    Available: (item) => item.available,
    Held: (item) => item.held,
    Sold: (item) => item.sold,
    Stock: (item) => item.stock,
    Price: (item) => money(item.price, currency),
  });
}
