import type { EventType, Webhook } from '../../../../shared/client/client.ts';
import { Refused } from '../kit/errors.ts';
import { optional, text, tick } from '../kit/fields.ts';
import { useForm } from '../kit/form.tsx';
import { type Content, Folded, inputRow, muted } from '../kit/widgets.tsx';

const EVENT_TYPES = document.body.dataset.eventTypes?.split(',') as EventType[];
const HEADER_NUMBERS = Array.from({ length: 10 }, (_, index) => index + 1);

export interface WebhookForm {
  view: Content;
  /** With no `headers`, the webhook keeps those that it has. */
  read(): { id: string; url: string; events: EventType[] | null; headers?: Record<string, string> };
  reset(): void;
}

/** Where a webhook sends, and what. */
export function useWebhookForm(webhook?: Webhook): WebhookForm {
  const kept = webhook?.headerNames.join(', ');
  const form = useForm({
    id: text('Webhook id', webhook?.id, { placeholder: 'warehouse' }),
    url: text('Address', webhook?.url, { placeholder: 'https://shop.example/hooks' }),
    events: tick('Every type of event', webhook?.events === null),
    drop: tick(`Stop sending ${kept}`),
  });
  const ticks = EVENT_TYPES.map((type) => [type, tick(type, webhook?.events?.includes(type))]);
  const types = useForm<Record<EventType, boolean>>(Object.fromEntries(ticks));
  const headerFields = HEADER_NUMBERS.flatMap((n) => [
    [`name${n}`, optional(text(`Name of header ${n}`, '', { placeholder: 'Authorization' }))],
    [`value${n}`, optional(text(`Value of header ${n}`, '', { type: 'password' }))],
  ]);
  const secrets = useForm<Record<string, string | null>>(Object.fromEntries(headerFields));
  const lastFilled = HEADER_NUMBERS.findLast((n) => secrets.textOf(`name${n}`) || secrets.textOf(`value${n}`)) ?? 0;

  function readHeaders(): Record<string, string> {
    const [typed, headers] = [secrets.read(), new Map<string, string>()];
    for (const n of HEADER_NUMBERS) {
      const [name, value] = [typed[`name${n}`]?.toLowerCase(), typed[`value${n}`]];
      if (name && headers.has(name)) throw new Refused(`name${n}: is given twice`);
      if (name && value) headers.set(name, value);
      else if (name || value) throw new Refused(`${name ? 'value' : 'name'}${n}: must be filled in`);
    }
    return Object.fromEntries(headers);
  }

  function read(): ReturnType<WebhookForm['read']> {
    const [{ id, url, events: isAll, drop }, ticked, headers] = [form.read(), types.read(), readHeaders()];
    const events = isAll ? null : EVENT_TYPES.filter((type) => ticked[type]);
    if (events?.length === 0) throw new Refused('events: must be ticked, or else at least one type');
    return { id, url, events, headers: drop || Object.keys(headers).length > 0 ? headers : undefined };
  }

  function reset(): void {
    for (const part of [form, types, secrets]) part.reset();
  }

  const view = (
    <>
      {!webhook && form.inputs('id')}
      {form.inputs('url', 'events')}
      {!form.textOf('events') && <div class="columns event-types">{types.inputs()}</div>}
      <Folded summary={kept ? `Secret headers: ${kept}` : 'Secret headers'}>
        {HEADER_NUMBERS.slice(0, lastFilled + 1).map((n) => inputRow(secrets.inputs(`name${n}`, `value${n}`)))}
        {kept && [
          muted('New headers replace all of these. So that they cannot leak, a new host drops them.'),
          form.inputs('drop'),
        ]}
      </Folded>
    </>
  );
  return { view, read, reset };
}

export function stateOf({ enabled, failingSince }: Webhook): string {
  if (!enabled) return 'off';
  return failingSince ? 'failing' : 'on';
}
