import type { Order, Reservation } from '../../../../shared/client/client.ts';
import { api } from '../api.ts';
import { actionGroup, button, confirmed } from '../kit/actions.ts';
import { type Content, fill } from '../kit/dom.ts';
import { accepted } from '../kit/errors.ts';
import { moment } from '../kit/format.ts';
import { paged } from '../kit/live.ts';
import { type Columns, card, notice, records, row, stack } from '../kit/widgets.ts';
import { session } from '../session.ts';
import { type Happening, loadHistory, newestFirst } from './history.ts';
import { detailsOf, labelOf } from './history-rows.ts';
import { refundForm } from './refund-form.ts';

const NOTHING = 'No entry, hold, order or payment has this shopper id, order id or payment reference.';

/** One shopper's timeline, and all that can be done from it. */
export function shopperCard(shopperId: string): HTMLElement {
  /** Holds the refund form, and then the outcome of the refund. */
  const refunding = stack();
  const columns: Columns<Happening> = {
    When: ({ createdAt }) => moment(createdAt, 'medium'),
    What: labelOf,
    Details: detailsOf,
    '': actionOn,
  };
  const timeline = paged(
    (cursor) => loadHistory(shopperId, cursor),
    (history) => records(history.toSorted(newestFirst), columns, NOTHING),
  );

  function actionOn(happening: Happening): Content {
    if (happening.kind === 'hold' && happening.hold.state === 'held')
      return button('Cancel hold', () => cancel(happening.hold));
    if (happening.kind === 'order' && isRefundable(happening.order))
      return button('Refund', () => startRefund(happening.order));
  }

  async function cancel({ id }: Reservation): Promise<Content> {
    if (!(await confirmed('Cancel this hold?', 'Its units go back on sale at once.', 'Cancel the hold'))) return null;
    fill(refunding);
    await accepted(api.reservations.cancel(id)).finally(timeline.refresh);
    return notice('good', 'The hold was cancelled.');
  }

  async function startRefund({ id }: Order): Promise<void> {
    const form = refundForm(await accepted(api.orders.get(id)), async (amount) => {
      fill(refunding, amount && notice('good', `A refund of ${amount} was recorded.`));
      await timeline.refresh();
    });
    fill(refunding, form).scrollIntoView({ block: 'nearest' });
  }

  async function erase(): Promise<Content> {
    const consequence = 'Their id and data are removed everywhere. Orders stay, with no name. This cannot be undone.';
    if (!(await confirmed(`Erase ${shopperId}?`, consequence, 'Erase the shopper'))) return null;
    fill(refunding);
    await accepted(api.admin.eraseShopper(shopperId, { timeoutMs: 60_000 })).finally(timeline.refresh);
    return notice('good', 'The shopper was erased.');
  }

  const erasure = session.may('admin') && row(button('Erase shopper', erase, { class: 'danger end' }));
  return card(`Shopper ${shopperId}`, refunding, actionGroup(timeline, erasure));
}

function isRefundable({ total, refundedTotal, lines, paymentState }: Order): boolean {
  return paymentState !== 'voided' && (refundedTotal < total || lines.some((line) => line.refunded < line.quantity));
}
