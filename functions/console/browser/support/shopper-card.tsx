import { useState } from 'preact/hooks';
import type { EntryRecord, Order } from '../../../../shared/client/client.ts';
import { api } from '../api.ts';
import { Actions, Button, confirmed, write, writeOnce } from '../kit/actions.tsx';
import { accepted, refusal } from '../kit/errors.ts';
import { count, counted, moment } from '../kit/format.ts';
import { Paged } from '../kit/reads.tsx';
import { badge, Card, type Columns, type Content, notice, records } from '../kit/widgets.tsx';
import { session } from '../session.ts';
import { historyOf } from './history.ts';
import { type Happening, newestFirst, storyOf } from './history-rows.tsx';
import { RefundForm } from './refund-form.tsx';

const NOTHING = 'No entry, hold, order or payment has this id or reference.';

/** One shopper's timeline, and all that can be done from it. */
export function ShopperCard({ shopperId }: { shopperId: string }): Content {
  const [refunding, setRefunding] = useState<Order>();
  const columns: Columns<Happening> = {
    When: ({ createdAt }) => moment(createdAt, 'medium'),
    What: ({ kind, state }) => <div class="row">{[kind, badge(state)]}</div>,
    Details: ({ details }) => details,
    '': ({ entry, hold, order }) =>
      [
        entry && entryActions(entry),
        hold?.state === 'held' && <Button label="Cancel hold" run={() => cancel(hold.id)} />,
        order && isRefundable(order) && <Button label="Refund" run={() => setRefunding(order)} />,
      ].find(Boolean),
  };

  function draw(history: Happening[]): Content {
    // The form goes once its order has changed, as by a colleague's refund, or by this one when its reply was lost.
    const isCurrent = history.some(
      ({ order }) => order?.id === refunding?.id && order?.revision === refunding?.revision,
    );
    return [
      records(history.toSorted(newestFirst), columns, NOTHING),
      refunding && isCurrent && (
        <RefundForm key={refunding.id} order={refunding} close={() => setRefunding(undefined)} />
      ),
    ];
  }

  return (
    <Card title={`Shopper ${shopperId}`}>
      <Actions>
        <Paged load={historyOf(shopperId)} draw={draw} />
        {session.may('admin') && <Button label="Erase shopper" run={() => erase(shopperId)} kind="danger" />}
      </Actions>
    </Card>
  );
}

function entryActions(entry: EntryRecord): Content {
  const [label, change] = entry.reason === 'denied' ? ['Allow again', allow] : ['Deny', deny];
  const denial = session.may('admin') && <Button key={label} label={label} run={() => change(entry)} />;
  return [<Button label="Place" run={() => tellPlace(entry)} />, ' ', denial];
}

function isRefundable({ total, refundedTotal, lines, paymentState }: Order): boolean {
  return paymentState !== 'voided' && (refundedTotal < total || lines.some((line) => line.refunded < line.quantity));
}

/** Only on request, since it ranks the whole queue. */
async function tellPlace({ id, shopperId }: EntryRecord): Promise<Content> {
  const entry = await accepted(api.queueAdmin.entry(id, { shopperId }, { timeoutMs: 60_000 }));
  const how = entry.inDraw ? 'by the draw' : 'having come after the start';
  const place = entry.place
    ? `is number ${count(entry.place)} of ${count(entry.entries)}, ${how}`
    : 'has no place in a draw';
  return notice('info', `The entry in ${entry.saleId} ${place}. ${storyOf(entry)}`);
}

async function cancel(id: string): Promise<Content> {
  if (!(await confirmed('Cancel this hold?', 'Its units go back on sale at once.', 'Cancel the hold'))) return null;
  const { state } = await accepted(write((options) => api.reservations.cancel(id, options)));
  return state === 'cancelled' ? 'The hold was cancelled.' : notice('info', `The hold had already ${state}.`);
}

async function deny({ saleId, shopperId }: EntryRecord): Promise<Content> {
  const consequence = 'Their entry and any unpaid offer are withdrawn for good, and they cannot enter again.';
  if (!(await confirmed(`Deny ${shopperId} in ${saleId}?`, consequence, 'Deny the shopper'))) return null;
  await accepted(write((options) => api.queueAdmin.deny(saleId, [shopperId], options)));
  return `The shopper is on the deny list of ${saleId}.`;
}

async function allow({ saleId, shopperId }: EntryRecord): Promise<Content> {
  await accepted(write((options) => api.queueAdmin.undeny(saleId, shopperId, options)));
  return `The shopper is off the deny list of ${saleId}, and may make a new entry.`;
}

async function erase(shopperId: string): Promise<Content> {
  const consequence = 'Their id and data are removed everywhere. Orders stay, with no name. This cannot be undone.';
  if (!(await confirmed(`Erase ${shopperId}?`, consequence, 'Erase the shopper'))) return null;
  const result = await writeOnce((options) => api.admin.eraseShopper(shopperId, { ...options, timeoutMs: 60_000 }));
  if (!result.ok) throw refusal(result);
  const erased = Number(result.headers.get('Erased-Records'));
  if (erased > 0) return `The shopper was erased from ${counted(erased, 'entry or hold', 'entries and holds')}.`;
  return notice(
    'warn',
    'No entry, hold or order had this id. Check its spelling. Any session or cart under it is gone.',
  );
}
