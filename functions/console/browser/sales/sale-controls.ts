import type { Result, Sale } from '../../../../shared/client/client.ts';
import { api, transfer } from '../api.ts';
import { actionGroup, button, confirmed } from '../kit/actions.ts';
import { type Content, h, refill } from '../kit/dom.ts';
import { accepted, deleted, refusalOf } from '../kit/errors.ts';
import { card, notice, row } from '../kit/widgets.ts';
import { addressOf, goTo, link } from '../navigation.ts';
import { session } from '../session.ts';

/** A part of the sale's page that outlasts its polls, and is shown each newer state of the sale. */
export interface Panel {
  element: HTMLElement;
  show(sale: Sale): void;
}

export function controlsCard(id: string, refresh: () => Promise<void>): Panel {
  const buttons = row();

  /** It leaves no message, which could outlive what it says. The page itself shows the new state. */
  async function steer(answer: Promise<Result<Sale, string>>): Promise<void> {
    await accepted(answer).finally(refresh);
  }

  async function end(): Promise<void> {
    const consequence = 'Nobody can reserve after this. Holds that exist can still be paid.';
    if (await confirmed('End this sale now?', consequence, 'End the sale')) await steer(api.admin.endSale(id));
  }

  async function remove(): Promise<void> {
    if (!(await confirmed('Delete this sale?', 'This cannot be undone.', 'Delete the sale'))) return;
    await deleted(api.admin.deleteSale(id));
    goTo('sales');
  }

  function changesTo({ state, paused, deletable }: Sale): Content {
    const pause = paused
      ? button('Resume', () => steer(api.admin.resume(id)))
      : button('Pause', () => steer(api.admin.pause(id)));
    return [
      h('a', { class: 'button', href: addressOf('edit-sale', { id }) }, 'Edit'),
      state !== 'ended' && [pause, button('End now', end, { class: 'danger' })],
      deletable && button('Delete', remove, { class: 'danger' }),
    ];
  }

  const reports = row(
    button('Audit', () => audit(id)),
    session.may('support') && button('Export orders', () => exportOrders(id)),
    session.may('admin') && link('Who changed it', 'audit-log', { target: `sales/${id}` }),
  );
  return {
    // Two groups, so that a long export never keeps anyone from pausing.
    element: card(
      'Controls',
      h('div', { class: 'columns controls' }, session.may('admin') && actionGroup(buttons), actionGroup(reports)),
    ),
    show: (sale) => refill(buttons, changesTo(sale)),
  };
}

async function audit(id: string): Promise<Content> {
  const { ok, problems } = await accepted(api.admin.audit(id, { timeoutMs: 60_000 }));
  if (!ok) return problems.map((problem) => notice('bad', problem));
  const time = new Date().toLocaleTimeString();
  return notice(
    'good',
    `The audit is clean as of ${time}: holds, orders, refunds and the ledger agree with the counts.`,
  );
}

/** In parts, which every platform can send. Nothing is saved unless all of them arrive. */
async function exportOrders(id: string): Promise<Content> {
  const parts: Blob[] = [];
  let query: string | undefined = 'part=first';
  while (query) {
    const path = `/v1/sales/${encodeURIComponent(id)}/orders?${query}`;
    const response = await transfer(path, { headers: { Accept: 'text/csv' } });
    if (!response.ok) throw await refusalOf(response);
    parts.push(await response.blob());
    query = /\?([^>]+)>/.exec(response.headers.get('Link') ?? '')?.[1];
  }
  const href = URL.createObjectURL(new Blob(parts, { type: 'text/csv' }));
  const download = `${id}-orders.csv`;
  h('a', { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return notice('good', `Exported as ${download}.`);
}
