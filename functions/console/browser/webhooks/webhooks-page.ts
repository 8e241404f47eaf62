import type { Webhook } from '../../../../shared/client/client.ts';
import { api } from '../api.ts';
import { button, form } from '../kit/actions.ts';
import type { Content } from '../kit/dom.ts';
import { accepted } from '../kit/errors.ts';
import { InputError, textField } from '../kit/fields.ts';
import { loaded } from '../kit/live.ts';
import { badge, type Columns, card, records, row } from '../kit/widgets.ts';
import { heading, link } from '../navigation.ts';
import { shownOnce } from '../secret.ts';
import { stateOf, webhookFields } from './webhook-fields.ts';

const COLUMNS: Columns<Webhook> = {
  Id: ({ id }) => link(id, 'webhook', { id }),
  State: (webhook) => badge(stateOf(webhook)),
  Address: ({ url }) => url,
  Events: ({ events }) => events?.join(', ') ?? 'All',
  Waiting: ({ pending }) => pending,
};

export function webhooksPage(): Content {
  const id = textField('Webhook id', 'id', { placeholder: 'warehouse' });
  const fields = webhookFields();
  const list = loaded(async () => records((await accepted(api.admin.webhooks.list())).items, COLUMNS, 'None yet.'));

  async function create(): Promise<Content> {
    const result = await api.admin.webhooks.create(id.read(), fields.read()).finally(list.refresh);
    if (!result.ok && result.code === 'already_exists') {
      throw new InputError(
        id.control,
        'belongs to a webhook in the list. If its secret never reached you, rotate it there',
      );
    }
    const { secret } = await accepted(result);
    element.reset();
    return shownOnce('Its messages are signed with this secret.', secret);
  }

  const element = form(id, fields, row(button('Create webhook', create, { class: 'primary' })));
  return [heading('Webhooks'), card('Receivers', list), card('New webhook', element)];
}
