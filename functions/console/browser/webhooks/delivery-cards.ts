import type { Page, WebhookAttempt, WebhookMessage } from '../../../../shared/client/client.ts';
import { api, POLLED } from '../api.ts';
import { actionGroup, button } from '../kit/actions.ts';
import type { Content } from '../kit/dom.ts';
import { accepted } from '../kit/errors.ts';
import { choiceField } from '../kit/fields.ts';
import { count, moment } from '../kit/format.ts';
import { live, type View } from '../kit/live.ts';
import { badge, type Columns, card, code, notice, records, row } from '../kit/widgets.ts';

const STATES = { '': 'Any', pending: 'Pending', delivered: 'Delivered', failed: 'Failed' };

const ATTEMPTS: Columns<WebhookAttempt> = {
  When: ({ at }) => moment(at, 'medium'),
  Type: ({ type }) => type,
  Outcome: ({ ok, status, error }) => [badge(ok ? 'delivered' : 'failed'), ` ${error ?? status}`],
  Took: ({ durationMs }) => `${count(durationMs)} ms`,
  Message: ({ messageId }) => code(messageId),
};

/** A webhook's messages, and the attempts to deliver them. */
export function deliveryCards(id: string, signal: AbortSignal): Content {
  const { webhooks } = api.admin;
  const state = choiceField('State', 'state', STATES);

  async function replay(messageId: string): Promise<Content> {
    await accepted(webhooks.replay(id, { messageId }, { attempts: 1 })).finally(messages.refresh);
    return notice('good', 'The message was queued again.');
  }

  const messages: Log = liveLog(
    signal,
    (cursor) => accepted(webhooks.messages(id, { state: state.read() || undefined, cursor, limit: 10 }, POLLED)),
    {
      When: ({ createdAt }) => moment(createdAt, 'medium'),
      Type: ({ type }) => type,
      State: (message) => [
        badge(message.state),
        message.nextAttemptAt && ` next at ${moment(message.nextAttemptAt, 'medium')}`,
      ],
      Id: (message) => code(message.id),
      '': (message) => button('Replay', () => replay(message.id)),
    } satisfies Columns<WebhookMessage>,
  );
  state.control.onchange = () => messages.turnTo(undefined);
  const attempts = liveLog(
    signal,
    (cursor) => accepted(webhooks.attempts(id, { cursor, limit: 10 }, POLLED)),
    ATTEMPTS,
  );
  return [card('Messages', row(state), actionGroup(messages)), card('Attempts', actionGroup(attempts))];
}

interface Log extends View {
  turnTo(cursor: string | undefined): Promise<void>;
}

/** One page of a log, kept up to date. */
function liveLog<Item>(
  signal: AbortSignal,
  load: (cursor?: string) => Promise<Page<Item>>,
  columns: Columns<Item>,
): Log {
  let current: string | undefined;
  const view = live(2000, signal, async () => {
    const { items, nextCursor } = await load(current);
    const turns = [
      current && button('Newest', () => turnTo(undefined)),
      nextCursor && button('Older', () => turnTo(nextCursor)),
    ];
    return [records(items, columns, 'None yet.'), turns.some(Boolean) && row(turns)];
  });
  function turnTo(cursor: string | undefined): Promise<void> {
    current = cursor;
    return view.refresh();
  }
  return { ...view, turnTo };
}
