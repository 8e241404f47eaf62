import { expect, test } from 'vitest';
import { LOOPBACK_WEBHOOKS, startReceiver, verify } from '../webhooks/receiver.ts';
import { useConsole } from './operator.ts';

const { fleet, signedIn } = await useConsole({ env: LOOPBACK_WEBHOOKS });
const webhookNamed = async (id) => (await fleet.admin.get(`/v1/admin/webhooks/${id}`)).body;

test('a webhook is made with a filter, never over another, and its settings are changed', async () => {
  await using receiver = await startReceiver();
  await using tab = await signedIn('#/webhooks');
  await tab.fill({ 'Webhook id': 'warehouse', Address: 'nowhere' });
  await tab.field('Every type').uncheck();
  await tab.field('order.paid').check();
  await tab.press('Create webhook');
  await tab.sees('“Address” must be an https:// address');
  await tab.fill({ Address: receiver.url });
  await tab.press('Create webhook');
  await tab.sees(/^whsec_/);

  await tab.fill({ 'Webhook id': 'warehouse', Address: `${receiver.url}/other` });
  await tab.press('Create webhook');
  await tab.sees('belongs to a webhook in the list');
  expect(await webhookNamed('warehouse')).toMatchObject({ url: receiver.url, events: ['order.paid'] });

  await tab.follow('warehouse');
  await tab.press('Switch off');
  await tab.sees('It was switched off');
  await tab.field('sale.ended').check();
  await tab.press('Save');
  await tab.sees('Saved.');
  expect(await webhookNamed('warehouse')).toMatchObject({ enabled: false, events: ['order.paid', 'sale.ended'] });
  await tab.press('Delete');
  await tab.press('Delete the webhook');
  await tab.sees('None yet');
});

test('a test message that failed is listed, and is replayed under a rotated secret', async () => {
  await using receiver = await startReceiver(() => 500);
  await fleet.admin.put('/v1/admin/webhooks/flaky', { url: receiver.url });
  await using tab = await signedIn('#/webhook?id=flaky');
  await tab.press('Send a test message');
  await tab.region('Attempts').getByText('failed 500').first().waitFor();

  await tab.press('Rotate secret');
  await tab.press('Rotate it');
  const secret = await tab.page.locator('.secret').innerText();
  receiver.answer = () => 204;
  await tab.press('Replay');
  await tab.region('Attempts').getByText('delivered 204').first().waitFor();
  expect(new Set(receiver.requests.map(({ id }) => id)).size).toBe(1);
  expect(verify(secret, receiver.requests.at(-1))).toMatchObject({ type: expect.stringContaining('test') });
});
