import type { Sale } from '../../../../shared/client/client.ts';
import { api, isOn, transfer } from '../api.ts';
import { Actions, Button, confirmed, write } from '../kit/actions.tsx';
import { accepted, deleted } from '../kit/errors.ts';
import { Card, type Content, notice } from '../kit/widgets.tsx';
import { goTo, link } from '../navigation.tsx';
import { session } from '../session.ts';

/** It has two groups, so that a long export never keeps anyone from pausing. */
export function ControlsCard({ sale: { id, state, paused, deletable, queue, guests } }: { sale: Sale }): Content {
  /** It leaves no message, which could outlive what it says. The page itself shows the new state. */
  async function steer(how: 'pause' | 'resume' | 'endSale'): Promise<void> {
    await accepted(write((options) => api.admin[how](id, options)));
  }

  async function end(): Promise<void> {
    const consequence = 'Nobody can reserve after this. Holds that exist can still be paid.';
    if (await confirmed('End this sale now?', consequence, 'End the sale')) await steer('endSale');
  }

  async function remove(): Promise<void> {
    if (!(await confirmed('Delete this sale?', 'This cannot be undone.', 'Delete the sale'))) return;
    await deleted(write((options) => api.admin.deleteSale(id, options)));
    goTo('sales');
  }

  const hasEntries = queue !== null && isOn('queue') && session.may('support');
  const pausing = paused ? 'resume' : 'pause';
  const changes = (
    <Actions>
      <div class="row">
        {link('Edit', 'edit-sale', { id }, 'button')}
        {state !== 'ended' && <Button key={pausing} label={paused ? 'Resume' : 'Pause'} run={() => steer(pausing)} />}
        {state !== 'ended' && <Button label="End now" run={end} kind="danger" />}
        {deletable && <Button label="Delete" run={remove} kind="danger" />}
      </div>
    </Actions>
  );
  return (
    <Card title="Controls">
      <div class="columns">
        {session.may('admin') && changes}
        <Actions>
          <div class="row">
            <Button label="Audit" run={() => audit(id)} />
            {session.may('support') && <Button label="Export orders" run={() => download('/v1', id, 'orders')} />}
            {hasEntries && <Button label="Export entries" run={() => download('/v1/admin', id, 'entries')} />}
            {guests && isOn('drops') && <a href={`drops/${encodeURIComponent(id)}`}>Shoppers' page</a>}
            {session.may('admin') && link('Who changed it', 'audit-log', { target: `sales/${id}` })}
          </div>
        </Actions>
      </div>
    </Card>
  );
}

async function audit(id: string): Promise<Content> {
  const { ok, problems } = await accepted(api.admin.audit(id, { timeoutMs: 60_000 }));
  if (!ok) return problems.map((problem) => notice('bad', problem));
  const time = new Date().toLocaleTimeString();
  return `The audit is clean as of ${time}: holds, orders, refunds and the ledger agree with the counts.`;
}

/** In parts, which every platform can send. Nothing is saved unless all of them arrive. */
async function download(base: string, id: string, list: 'orders' | 'entries'): Promise<Content> {
  const parts: Blob[] = [];
  let query: string | undefined = 'part=first';
  while (query) {
    const path = `${base}/sales/${encodeURIComponent(id)}/${list}?${query}`;
    const response = await transfer(path, { headers: { Accept: 'text/csv' } });
    parts.push(await response.blob());
    query = /\?([^>]+)>/.exec(response.headers.get('Link') ?? '')?.[1];
  }
  const href = URL.createObjectURL(new Blob(parts, { type: 'text/csv' }));
  const name = `${id}-${list}.csv`;
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return `Exported as ${name}.`;
}
