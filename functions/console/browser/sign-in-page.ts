import { clientFor } from './api.ts';
import { button, form, pressOnEnter } from './kit/actions.ts';
import { type Content, h } from './kit/dom.ts';
import { accepted } from './kit/errors.ts';
import { InputError, textField } from './kit/fields.ts';
import { card, muted, notice, row } from './kit/widgets.ts';
import { isAtLeast, session } from './session.ts';

export function signInPage(signedOutBecause: string | undefined): Content {
  const field = textField('Admin key, or a key of your own', 'key', { type: 'password', autofocus: true });

  async function signIn(): Promise<void> {
    const key = field.read();
    if (!/^[!-~]+$/.test(key)) throw new InputError(field.control, 'must have no blanks, and only ASCII characters');
    const holder = await accepted(clientFor(key).admin.whoAmI());
    if (!isAtLeast('viewer', holder)) throw new Error('That is a server key. Use a viewer, support or admin key.');
    session.start({ ...holder, key });
  }

  const hint = muted('The admin key is the setting BREAKWATER_ADMIN_KEY. "breakwater dev" prints it when it starts.');
  const submit = pressOnEnter(button('Sign in', signIn, { class: 'primary' }), field);
  const reason = signedOutBecause && notice('warn', signedOutBecause);
  return h('div', { class: 'sign-in' }, card('Sign in to the console', reason, form(field, hint, row(submit))));
}
