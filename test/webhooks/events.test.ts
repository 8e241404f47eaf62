import { afterAll, beforeEach, expect, test } from 'vitest';
import { startStores } from '../support/stores.ts';

const stores = await startStores();
afterAll(stores.stop);
beforeEach(() => stores.sql('truncate breakwater.webhooks, breakwater.webhook_messages cascade'));

const subscribe = (id, events) =>
  stores.sql(`insert into breakwater.webhooks (id, url, secret, events) values ($1, '', '', $2)`, [id, events]);
const EMIT = `select breakwater.emit_event('order.paid', '{"total": 5}', 'ann')`;
const messages = () => stores.sql('select webhook_id, id from breakwater.webhook_messages order by 1');

test('an event that no webhook wants writes nothing', async () => {
  await subscribe('refunds', ['order.refunded']);
  const [row] = await stores.sql(
    `${EMIT}, pg_current_xact_id_if_assigned() as txid, breakwater.wants_event('order.paid')`,
  );
  expect(row).toMatchObject({ txid: null, wants_event: false });
});

test('each webhook that wants an event gets it, under one id', async () => {
  await Promise.all([subscribe('all', null), subscribe('paid', ['order.paid']), subscribe('other', ['sale.ended'])]);
  await stores.sql(EMIT);
  const queued = await messages();
  expect(queued).toEqual(['all', 'paid'].map((webhook_id) => ({ webhook_id, id: queued[0].id })));
});

test('an event is rolled back with its cause', async () => {
  await subscribe('all', null);
  await stores.sql(`begin; ${EMIT}; rollback`);
  expect(await messages()).toEqual([]);
});
