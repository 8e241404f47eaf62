import type { Webhook } from '../../../../shared/client/client.ts';
import { api } from '../api.ts';
import { Actions, Button, writeOnce } from '../kit/actions.tsx';
import { accepted } from '../kit/errors.ts';
import { shown, useRead } from '../kit/reads.tsx';
import { badge, Card, type Columns, type Content, Heading, records, shownOnce } from '../kit/widgets.tsx';
import { link } from '../navigation.tsx';
import { stateOf, useWebhookForm } from './webhook-fields.tsx';

const TAKEN = 'id: belongs to a webhook in the list. If its secret never reached you, rotate it there';

const COLUMNS: Columns<Webhook> = {
  Id: ({ id }) => link(id, 'webhook', { id }),
  State: (webhook) => badge(stateOf(webhook)),
  Address: ({ url }) => url,
  Events: ({ events }) => events?.join(', ') ?? 'All',
  Waiting: ({ pending }) => pending,
};

export function WebhooksPage(): Content {
  const webhooks = useRead(() => accepted(api.admin.webhooks.list()), []);
  const form = useWebhookForm();

  async function create(): Promise<Content> {
    const { id, ...terms } = form.read();
    const sent = writeOnce((options) => api.admin.webhooks.create(id, terms, options));
    const { secret } = await accepted(sent, { already_exists: TAKEN });
    form.reset();
    return shownOnce('Its messages are signed with this secret.', secret);
  }

  return (
    <>
      <Heading title="Webhooks" />
      <Card title="Receivers">{shown(webhooks, ({ items }) => records(items, COLUMNS, 'None yet.'))}</Card>
      <Card title="New webhook">
        <Actions>
          {form.view}
          <Button label="Create webhook" run={create} kind="primary" />
        </Actions>
      </Card>
    </>
  );
}
