import { expect, test } from 'vitest';
import { inMs, linesOf, outcomeOf, runOut, someoneWaitsForLock, tally, times, useShop } from '../sales/sale-kit.ts';
import { HOUR_MS, leaveEntryOpen, openDraw, openQueue } from './queue-kit.ts';

const { stores, start } = await useShop();
const ONE = { a: 1 };

/** Keeps the messages of a webhook that is off, until the test ends. */
async function listen(...types) {
  const insert = `insert into breakwater.webhooks (id, url, secret, events, disabled_reason) values ('t', '', '', $1, 'manual')`;
  await stores.sql(insert, [types]);
  const read = `select data from breakwater.webhook_messages where type = $1 and data ->> 'saleId' = $2 order by seq`;
  return {
    read: async (type: string, sale) => (await stores.sql(read, [type, sale.id])).map(({ data }) => data),
    [Symbol.asyncDispose]: () => stores.sql('delete from breakwater.webhooks'),
  };
}

test('entering again with other lines is refused, and says what the entry has', async () => {
  const sale = await openDraw(start(), { stock: { a: 1, b: 1 } });
  const atOnce = await Promise.all([sale.enter('ann', ONE), sale.enter('ann', { b: 1 })]);
  expect(tally(atOnce)).toEqual({ 201: 1, '409 already_entered': 1 });
  await sale.entry('bob');
  expect((await sale.enter('bob', { b: 1 })).body).toMatchObject({ code: 'already_entered', lines: linesOf(ONE) });
});

test('a shopper changes size before the draw, as the same entry, and not after it', async () => {
  const sale = await openDraw(start(), { stock: { a: 1, b: 1, c: 1 } });
  const before = await sale.entry('ann');
  await sale.change('ann', { c: 1 });
  const { body: entry } = await sale.change('ann', { b: 1 });
  expect(entry).toEqual({ ...before, lines: linesOf({ b: 1 }), ticket: expect.any(String) });
  const refused = [sale.change('ann', { z: 1 }), sale.change('ann', { b: 2 }), sale.change('bob', ONE)];
  expect((await Promise.all(refused)).map(outcomeOf)).toEqual([
    '422 unknown_item',
    '409 limit_reached',
    '404 not_found',
  ]);
  const baskets =
    'select from breakwater.queue_baskets join breakwater.queues queue on queue.id = queue_id where sale_id = $1';
  expect(await stores.sql(baskets, [sale.id])).toHaveLength(1);

  await sale.start();
  expect([await sale.change('ann', ONE), await sale.change('ann', { b: 1 })].map(outcomeOf)).toEqual([
    '409 already_drawn',
    '200',
  ]);
  await sale.advance();
  expect([(await sale.draw()).items, (await sale.poll(entry)).body.state]).toEqual([[entry.id], 'called']);
  expect(await sale.counts()).toEqual({ a: [1, 0, 0], b: [0, 1, 0], c: [1, 0, 0] });
  expect((await sale.report('/queue')).body).toMatchObject({ entries: 1, waiting: 0, offered: 1, left: 0 });
});

test("an entry's metadata reaches the offer, the order and their events", async () => {
  await using events = await listen('entry.offered', 'order.created');
  const sale = await openQueue(start());
  const metadata = { store: 'Leeds' };
  expect((await sale.enter('ann', ONE, { metadata })).body.metadata).toEqual(metadata);
  await sale.advance();
  expect((await sale.confirm(await sale.offer('ann'))).body.metadata).toEqual(metadata);
  expect(await events.read('entry.offered', sale)).toMatchObject([{ metadata, reservation: { metadata } }]);
  expect(await events.read('order.created', sale)).toMatchObject([{ metadata }]);
});

test('the deny list withdraws entries and offers, leaves orders, and refuses new entries until it is lifted', async () => {
  const api = start();
  const sale = await openQueue(api, { stock: { a: 2 } });
  await sale.line({ paid: ONE, bot1: ONE, bot2: ONE, ann: ONE });
  await sale.advance();
  await sale.confirm(await sale.offer('paid'));
  const offer = await sale.offer('bot1');
  const list = `/v1/admin/sales/${sale.id}/denylist`;
  expect((await api.admin.post(list, { shopperIds: ['paid', 'bot1', 'bot2', 'bot3', 'bot3'] })).body).toEqual({
    added: 4,
  });
  await sale.advance();
  expect(await sale.states('paid', 'bot1', 'bot2', 'ann')).toEqual(['bought', 'left', 'left', 'offered']);
  expect(await sale.reasons('paid', 'bot1', 'bot2', 'ann')).toEqual([null, 'denied', 'denied', null]);
  expect(outcomeOf(await sale.confirm(offer))).toBe('409 hold_lost');
  expect(tally(await times(3, (n) => sale.enter(`bot${n + 1}`)))).toEqual({ '403 not_eligible': 3 });

  await api.admin.delete(`${list}?shopperId=bot2`);
  expect((await api.admin.get(list)).body).toEqual({ shoppers: 3 });
  await sale.entry('bot2');
  await sale.patch({ queue: { closesAt: inMs(-1) } });
  await sale.leave('bot2');
  await sale.adjust('a', 1);
  expect(outcomeOf(await sale.reserve('bot3'))).toBe('403 not_eligible');
  expect((await api.admin.post('/v1/admin/sales/none/denylist', { shopperIds: ['x'] })).status).toBe(404);
  await sale.counts();
});

test('an entry that is being committed is not missed by a denial, nor lost to a deletion', async () => {
  const api = start();
  const [denying, deleting] = [await openDraw(api), await openDraw(api)];
  const commits = [await leaveEntryOpen(stores, denying, 'bot'), await leaveEntryOpen(stores, deleting, 'ann')];
  const denied = api.admin.post(`/v1/admin/sales/${denying.id}/denylist`, { shopperIds: ['bot'] });
  const deleted = api.admin.delete(`/v1/admin/sales/${deleting.id}`);
  await someoneWaitsForLock(stores, 2);
  await Promise.all(commits.map((commit) => commit()));
  expect([await denied, await deleted].map(outcomeOf)).toEqual(['200', '409 sale_in_use']);
  expect(await denying.reasons('bot')).toEqual(['denied']);
});

test('an entry says why it has no offer, and goes on saying so after the end', async () => {
  const sale = await openQueue(start(), { stock: { a: 1, b: 0, c: 1 }, limitPerShopper: 2 });
  await sale.line({ won: ONE, held: ONE, size: { b: 1 }, pair: { c: 2 } });
  await sale.advance();
  await sale.control('pause');
  await sale.entry('late', { c: 1 });
  const shoppers = ['won', 'held', 'size', 'pair', 'late'];
  expect(await sale.reasons(...shoppers)).toEqual([null, 'all_held', 'sold_out', 'basket_too_large', null]);
  await sale.control('end');
  await sale.advance();
  await sale.adjust('b', 1);
  expect(await sale.reasons(...shoppers)).toEqual([null, 'all_held', 'sold_out', 'basket_too_large', 'ended']);
});

test('an entry whose items come back one at a time is told what it waits for', async () => {
  const sale = await openQueue(start(), { stock: { a: 1, b: 1 }, limitPerShopper: 2 });
  const { both } = await sale.line({ ann: ONE, bob: { b: 1 }, both: { a: 1, b: 1 }, cat: ONE });
  await sale.advance();
  await sale.leave('ann');
  await sale.advance();
  expect(await sale.states('both', 'cat')).toEqual(['waiting', 'offered']);
  expect((await sale.poll(both)).body).toMatchObject({ state: 'waiting', waitingFor: ['a', 'b'] });
  await sale.leave('bob');
  await sale.advance();
  expect((await sale.poll(both)).body.waitingFor).toEqual(['a']);
  expect(await sale.reasons('both')).toEqual(['basket_too_large']);
});

test('a shopper whose order was voided may leave, and enter again', async () => {
  const sale = await openQueue(start(), { stock: ONE });
  await sale.entry('ann');
  await sale.advance();
  await sale.refund((await sale.confirm(await sale.offer('ann'))).body, ONE, true);
  expect((await sale.current('ann')).body).toMatchObject({ state: 'left', reason: 'refunded' });
  expect([await sale.leave('ann'), await sale.enter('ann')].map(outcomeOf)).toEqual(['204', '201']);
});

test('losers are announced once, 500 to a message, as soon as their item is sold, and keep their places', async () => {
  await using events = await listen('entries.lost');
  const sale = await openQueue(start(), { stock: { a: 1, b: 1 } });
  await sale.line({ ann: ONE, bob: { b: 1 }, cat: { b: 1 } });
  const losers = await times(620, (n) => sale.entry(`fan-${n}`));
  await sale.advance();
  expect(await events.read('entries.lost', sale)).toEqual([]);

  await sale.confirm(await sale.offer('ann'));
  await sale.finish();
  const told = await events.read('entries.lost', sale);
  expect(told.map(({ entries }) => entries.length)).toEqual([500, 120]);
  const byId = (one, other) => one.id.localeCompare(other.id);
  expect(told.flatMap(({ entries }) => entries).sort(byId)).toEqual(
    losers.map(({ id, shopperId }) => ({ id, shopperId, reason: 'sold_out' })).sort(byId),
  );

  await sale.adjust('a', 1);
  await sale.finish();
  expect((await sale.report('/queue')).body).toMatchObject({ offered: 2, waiting: 620 });
  await sale.control('end');
  await sale.finish();
  expect((await events.read('entries.lost', sale)).slice(2)).toMatchObject([{ entries: [{ shopperId: 'cat' }] }]);
});

test('erasure takes a shopper out of the messages that they share, and their metadata out of the entry', async () => {
  await using events = await listen('entries.lost');
  const api = start();
  const sale = await openQueue(api, { stock: { a: 0 } });
  await sale.enter('gone"x', ONE, { metadata: { name: 'gone' } });
  await sale.entry('stays');
  await sale.finish();
  await api.admin.delete('/v1/admin/shoppers/gone%22x');
  const kept = JSON.stringify([await events.read('entries.lost', sale), (await sale.report('/entries')).body]);
  expect(kept).not.toContain('gone');
  expect(kept).toMatch(/erased-.*stays.*erased-.*stays/);
});

test('a winner who pays late gets a unit that nobody waits for', async () => {
  const sale = await openQueue(start(), { stock: ONE, queue: { challenge: 'proof_of_work' } });
  await sale.entry('ann');
  await sale.advance();
  const offer = await sale.offer('ann');
  await runOut(stores, offer);
  expect(outcomeOf(await sale.confirm(offer))).toBe('200');
});

test('once its scarce item is gone, a raffle of many baskets reads no more of them than one of few', async () => {
  const others = Array.from({ length: 60 }, (_, n) => `x${n}`);
  const stock = { hot: 2, ...Object.fromEntries(others.map((id) => [id, 50])) };
  const sale = await openDraw(start(), { stock, limitPerShopper: 3, endsAt: inMs(HOUR_MS * 2) });
  const pairs = others.flatMap((one, n) => others.slice(n + 1).map((other) => ({ hot: 1, [one]: 1, [other]: 1 })));
  await times(pairs.length, (n) => sale.entry(`fan-${n}`, pairs[n]));
  await sale.patch({ startsAt: inMs(-HOUR_MS), queue: { closesAt: inMs(-1) } });
  await sale.finish();

  const client = await stores.pool.connect();
  await client.query('begin');
  const rowsRead = async () => {
    const sql = `select seq_tup_read + idx_tup_fetch as rows from pg_stat_xact_user_tables where relname = 'queue_baskets'`;
    return Number((await client.query(sql)).rows[0].rows);
  };
  const before = await rowsRead();
  const request = JSON.stringify([{ shopperId: 'bot', key: 'key', lines: linesOf({ x1: 1 }) }]);
  await client.query(`select breakwater.reserve($1, $2, '{"wantsSnapshot": "always"}')`, [sale.id, request]);
  await client.query('select breakwater.advance_queue($1)', [sale.id]);
  const read = (await rowsRead()) - before;
  await client.query('rollback').then(() => client.release());
  expect(read).toBeLessThan(pairs.length / 10);

  // With the scarce item sold, nobody waits for the others.
  expect(outcomeOf(await sale.reserve('ann', { x1: 1 }))).toBe('409 queue_required');
  for (const hold of await stores.sql('select id from breakwater.reservations where sale_id = $1', [sale.id])) {
    await sale.confirm(hold);
  }
  await sale.hold('ann', { x1: 1 });
});

test("with very many different lines set aside, offers take the sale's lock in shorter rounds", async () => {
  const api = start();
  const sale = await openDraw(api);
  await times(10, (n) => sale.entry(`fan-${n}`));
  await sale.control('pause');
  await sale.start();
  await sale.finish();
  await api.settled();
  await stores.sql(`
    update breakwater.sales set paused = false where id = '${sale.id}';
    insert into breakwater.queue_shortages
    select id, jsonb_build_array(jsonb_build_object('itemId', 'a', 'quantity', n))
    from breakwater.queues, generate_series(1, 20000) n where sale_id = '${sale.id}';
    select breakwater.advance_queue('${sale.id}')`);
  expect(await sale.counts()).toEqual({ a: [5, 5, 0] });
  await sale.finish();
  expect(await sale.counts()).toEqual({ a: [0, 10, 0] });
});
