import type { Webhook } from '../../../../shared/client/client.ts';
import { EVENT_TYPES, type EventType } from '../../../../shared/webhooks/event-types.ts';
import { h } from '../kit/dom.ts';
import { checkField, InputError, textField } from '../kit/fields.ts';
import { stack } from '../kit/widgets.ts';

export interface WebhookFields {
  element: HTMLElement;
  read(): { url: string; events: EventType[] | null };
}

/** Where a webhook sends, and what. */
export function webhookFields(webhook?: Webhook): WebhookFields {
  const url = textField('Address', 'url', { value: webhook?.url, placeholder: 'https://shop.example/hooks' });
  const all = checkField('Every type of event', 'events', !webhook?.events);
  const types = EVENT_TYPES.map((type) => ({ type, ...checkField(type, type, webhook?.events?.includes(type)) }));
  const choices = h('div', { class: 'columns event-types', hidden: all.read() }, types);
  all.control.onchange = () => choices.toggleAttribute('hidden', all.read());

  function readEvents(): EventType[] {
    const chosen = types.filter(({ read }) => read()).map(({ type }) => type);
    if (chosen.length === 0) throw new InputError(all.control, 'must be ticked, or else at least one type');
    return chosen;
  }

  return {
    element: stack(url, all, choices),
    read: () => ({ url: url.read(), events: all.read() ? null : readEvents() }),
  };
}

export function stateOf({ enabled, failingSince }: Webhook): string {
  if (!enabled) return 'off';
  return failingSince ? 'failing' : 'on';
}
