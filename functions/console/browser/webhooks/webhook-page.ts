import type { Webhook } from '../../../../shared/client/client.ts';
import { api, POLLED } from '../api.ts';
import { actionGroup, button, confirmed, form } from '../kit/actions.ts';
import { type Content, fill, h, refill } from '../kit/dom.ts';
import { accepted, deleted } from '../kit/errors.ts';
import { counted, moment } from '../kit/format.ts';
import { live } from '../kit/live.ts';
import { badge, card, columns, muted, notice, row, stack } from '../kit/widgets.ts';
import { goTo, heading, type Visit } from '../navigation.ts';
import { shownOnce } from '../secret.ts';
import { deliveryCards } from './delivery-cards.ts';
import { stateOf, webhookFields } from './webhook-fields.ts';

const OVERLAP_SECONDS = 86_400;

const SWITCHED_OFF = {
  manual: 'It was switched off.',
  gone: 'It was switched off, since the receiver answered 410 Gone.',
  failing: 'It was switched off after three days with no success.',
};

export function webhookPage({ query: { id = '' }, signal }: Visit): Content {
  const { webhooks } = api.admin;
  const [buttons, below] = [row(), stack()];

  async function draw(): Promise<Content> {
    const webhook = await accepted(webhooks.get(id, POLLED));
    refill(buttons, controlsOf(webhook));
    if (!below.hasChildNodes()) {
      fill(below, columns(card('Controls', actionGroup(buttons)), settingsCard(webhook)), deliveryCards(id, signal));
    }
    return describe(webhook);
  }

  /** The API takes a webhook whole, so it is read again first. */
  async function change(changes: Partial<Webhook>): Promise<void> {
    const current = await accepted(webhooks.get(id));
    await accepted(webhooks.save(id, { ...current, ...changes })).finally(view.refresh);
  }

  function controlsOf({ enabled }: Webhook): Content {
    return [
      button(enabled ? 'Switch off' : 'Switch on', () => change({ enabled: !enabled })),
      button('Send a test message', () => sendTest(id)),
      button('Replay undelivered', () => replayAll(id)),
      button('Rotate secret', () => rotateSecret(id)),
      button('Delete', () => remove(id), { class: 'danger' }),
    ];
  }

  function settingsCard(webhook: Webhook): HTMLElement {
    const fields = webhookFields(webhook);
    const save = (): Promise<Content> => change(fields.read()).then(() => notice('good', 'Saved.'));
    return card('Settings', form(fields, row(button('Save', save, { class: 'primary' }))));
  }

  const view = live(2000, signal, draw);
  return [view, below];
}

function describe(webhook: Webhook): Content {
  const { id, url, pending, disabledReason, failingSince } = webhook;
  const trouble = disabledReason
    ? SWITCHED_OFF[disabledReason]
    : failingSince && `No attempt has succeeded since ${moment(failingSince)}.`;
  return [
    h('div', {}, heading(id, badge(stateOf(webhook))), muted(`${url} · ${counted(pending, 'message')} waiting`)),
    trouble && notice('warn', trouble),
  ];
}

async function sendTest(id: string): Promise<Content> {
  await accepted(api.admin.webhooks.test(id, { attempts: 1 }));
  return notice('good', 'A test message was queued. Its attempts are listed below.');
}

async function replayAll(id: string): Promise<Content> {
  const consequence = 'Each is sent again now, under the id that it had.';
  if (!(await confirmed('Replay all undelivered messages?', consequence, 'Replay them'))) return null;
  const { replayed } = await accepted(api.admin.webhooks.replay(id, {}, { attempts: 1 }));
  return notice('good', `${counted(replayed, 'message')} queued again.`);
}

async function rotateSecret(id: string): Promise<Content> {
  const consequence = 'For 24 hours, messages are signed with both the old secret and the new one.';
  if (!(await confirmed('Rotate the secret?', consequence, 'Rotate it'))) return null;
  const { secret } = await accepted(
    api.admin.webhooks.rotateSecret(id, { overlapSeconds: OVERLAP_SECONDS }, { attempts: 1 }),
  );
  return shownOnce('Here is the new secret.', secret);
}

async function remove(id: string): Promise<void> {
  if (!(await confirmed(`Delete ${id}?`, 'Its waiting messages and its log go with it.', 'Delete the webhook'))) return;
  await deleted(api.admin.webhooks.delete(id));
  goTo('webhooks');
}
