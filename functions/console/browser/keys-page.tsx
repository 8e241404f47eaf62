import type { Key } from '../../../shared/client/client.ts';
import { api } from './api.ts';
import { Actions, Button, confirmed, write, writeOnce } from './kit/actions.tsx';
import { accepted, deleted } from './kit/errors.ts';
import { choice, text } from './kit/fields.ts';
import { OneLineForm, useForm } from './kit/form.tsx';
import { moment } from './kit/format.ts';
import { shown, useRead } from './kit/reads.tsx';
import { badge, Card, type Columns, type Content, facts, Heading, muted, records, shownOnce } from './kit/widgets.tsx';
import { link } from './navigation.tsx';
import { session } from './session.ts';

const TAKEN = 'name: belongs to a key in the list. If its secret never reached you, revoke it first';
const ROLES = {
  viewer: 'Watches the overview and sales, and scrapes metrics.',
  support: 'Also looks up shoppers, exports orders, cancels holds and refunds.',
  server: "Is for the shop's back end, and cannot sign in here.",
  admin: 'Does everything.',
};

const COLUMNS: Columns<Key> = {
  Name: ({ name }) => link(name, 'audit-log', { q: name }),
  Role: ({ role }) => badge(role),
  Key: ({ hint }) => <code>…{hint}</code>,
  Created: ({ createdAt }) => moment(createdAt),
  '': (key) => <Button label="Revoke" run={() => revoke(key)} kind="danger" />,
};

export function KeysPage(): Content {
  const keys = useRead(() => accepted(api.admin.keys.list()), []);
  const form = useForm({
    name: text('Name', '', { placeholder: 'prometheus' }),
    role: choice('Role', { viewer: 'viewer', support: 'support', server: 'server', admin: 'admin' }),
  });

  async function create(): Promise<Content> {
    const sent = writeOnce((options) => api.admin.keys.create(form.read(), options));
    const { key } = await accepted(sent, { name_taken: TAKEN });
    form.reset();
    return shownOnce('Here is the new key.', key);
  }

  return (
    <>
      <Heading title="Keys" />
      <Card title="Named keys">
        <Actions>{shown(keys, ({ items }) => records(items, COLUMNS, 'There are no named keys yet.'))}</Actions>
        {muted('The two keys in the settings work beside these, also while the stores are down.')}
      </Card>
      <Card title="New key">
        <OneLineForm form={form} label="Create key" run={create} />
        {facts(ROLES)}
      </Card>
    </>
  );
}

async function revoke({ id, name }: Key): Promise<Content> {
  const whose = name === session.holder?.name ? 'You are signed in with it.' : 'Whatever uses it will be refused.';
  if (!(await confirmed(`Revoke ${name}?`, `${whose} This cannot be undone.`, 'Revoke the key'))) return null;
  await deleted(write((options) => api.admin.keys.revoke(id, options)));
  return `${name} is revoked.`;
}
