import type { Key } from '../../../shared/client/client.ts';
import { api } from './api.ts';
import { actionGroup, button, confirmed, form } from './kit/actions.ts';
import type { Content } from './kit/dom.ts';
import { accepted, deleted } from './kit/errors.ts';
import { choiceField, InputError, textField } from './kit/fields.ts';
import { moment } from './kit/format.ts';
import { loaded } from './kit/live.ts';
import { badge, card, code, facts, muted, notice, records, toolbar } from './kit/widgets.ts';
import { heading, link } from './navigation.ts';
import { shownOnce } from './secret.ts';
import { session } from './session.ts';

const ROLES = {
  viewer: 'Watches the overview and sales, and scrapes metrics.',
  support: 'Also looks up shoppers, exports orders, cancels holds and refunds.',
  server: "Is for the shop's back end, and cannot sign in here.",
  admin: 'Does everything.',
};

export function keysPage(): Content {
  const name = textField('Name', 'name', { placeholder: 'prometheus' });
  const role = choiceField('Role', 'role', { viewer: 'viewer', support: 'support', server: 'server', admin: 'admin' });
  const list = loaded(async () => {
    const { items } = await accepted(api.admin.keys.list());
    const columns = {
      Name: (key: Key) => link(key.name, 'audit-log', { actor: key.name }),
      Role: (key: Key) => badge(key.role),
      Key: (key: Key) => code(`…${key.hint}`),
      Created: (key: Key) => moment(key.createdAt),
      '': (key: Key) => button('Revoke', () => revoke(key), { class: 'danger' }),
    };
    return records(items, columns, 'There are no named keys yet.');
  });

  async function create(): Promise<Content> {
    const result = await api.admin.keys.create({ name: name.read(), role: role.read() }).finally(list.refresh);
    if (!result.ok && result.code === 'name_taken') {
      throw new InputError(
        name.control,
        'belongs to a key in the list. If its secret never reached you, revoke it first',
      );
    }
    const { key } = await accepted(result);
    name.control.value = '';
    return shownOnce('Here is the new key.', key);
  }

  async function revoke(key: Key): Promise<Content> {
    const whose =
      key.name === session.holder?.name ? 'You are signed in with it.' : 'Whatever uses it will be refused.';
    if (!(await confirmed(`Revoke ${key.name}?`, `${whose} This cannot be undone.`, 'Revoke the key'))) return null;
    await deleted(api.admin.keys.revoke(key.id)).finally(list.refresh);
    return notice('good', `${key.name} is revoked.`);
  }

  const others = muted('The two keys in the settings work beside these, also while the stores are down.');
  return [
    heading('Keys'),
    card('Named keys', actionGroup(list), others),
    card('New key', form(toolbar(name, role, button('Create key', create, { class: 'primary' }))), facts(ROLES)),
  ];
}
