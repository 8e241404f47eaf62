import type { VNode } from 'preact';
import { clientFor } from './api.ts';
import { Actions, Button } from './kit/actions.tsx';
import { accepted, Refused } from './kit/errors.ts';
import { text } from './kit/fields.ts';
import { useForm } from './kit/form.tsx';
import { Card, muted, notice } from './kit/widgets.tsx';
import { session } from './session.ts';

/** `reason` is why the last session ended, if the operator did not end it. */
export function SignInPage({ reason }: { reason?: string }): VNode {
  const form = useForm({ key: text('Admin key, or a key of your own', '', { type: 'password', autofocus: true }) });

  async function signIn(): Promise<void> {
    const { key } = form.read();
    if (!/^[!-~]+$/.test(key)) throw new Refused('key: must have no blanks, and only ASCII characters');
    const holder = await accepted(clientFor(key).admin.whoAmI());
    if (holder.role === 'server') throw new Refused('That is a server key. Use a viewer, support or admin key.');
    session.start({ ...holder, key });
  }

  return (
    <div class="sign-in">
      <Card title="Sign in to the console">
        {reason && notice('warn', reason)}
        <Actions onEnter={signIn}>
          {form.inputs()}
          {muted('The admin key is the setting BREAKWATER_ADMIN_KEY. "breakwater dev" prints it when it starts.')}
          <Button label="Sign in" run={signIn} kind="primary" />
        </Actions>
      </Card>
    </div>
  );
}
