import { expect, test } from 'vitest';
import { inMs, someoneWaitsForLock, times, useShop } from '../sales/sale-kit.ts';
import { HOUR_MS, leaveEntryOpen, openDraw, openQueue, orderOf, sha256 } from './queue-kit.ts';

const { stores, start } = await useShop();

test('the offers follow a draw that anyone can repeat, and then the late entries', async () => {
  const api = start();
  const sale = await openDraw(api, { stock: { a: 1000, b: 1000 } });
  const early = await times(700, (n) => sale.entry(`fan-${n}`, n % 7 ? { a: 1 } : { b: 1 }));
  const before = await sale.draw();
  expect(Object.keys(before)).toEqual(['commitment']);
  await sale.start();
  const late = Object.values(await sale.line({ one: { b: 1 }, two: { a: 1 } }));
  await sale.leave('fan-3');
  do await sale.advance();
  while ((await sale.report('/queue')).body.waiting > 0);

  const draw = await sale.draw();
  expect(sha256(draw.secret)).toBe(before.commitment);
  expect(draw.items.toSorted()).toEqual(early.map(({ id }) => id).sort());
  expect(JSON.stringify(draw)).not.toContain('fan-');
  const stayed = orderOf(draw).filter((id) => id !== early[3].id);
  expect(await sale.offered()).toEqual([...stayed, ...late.map(({ id }) => id)]);
  await sale.counts();

  const firstPage = (await api.public.get(`${sale.path}/draw?limit=699`)).body;
  const lastPage = (await api.public.get(`${sale.path}/draw?cursor=${firstPage.nextCursor}`)).body;
  expect([...firstPage.items, ...lastPage.items]).toEqual(draw.items);
});

test('coming first buys nothing', async () => {
  const sale = await openDraw(start(), { stock: { a: 0 } });
  const bots = new Set((await times(500, (n) => sale.entry(`bot-${n}`))).map(({ id }) => id));
  await times(500, (n) => sale.entry(`person-${n}`));
  await sale.start();
  await sale.advance();
  // 125 are expected, with a standard deviation of 7.
  const botsInFront = orderOf(await sale.draw())
    .slice(0, 250)
    .filter((id) => bots.has(id));
  expect(Math.abs(botsInFront.length - 125)).toBeLessThan(42);
});

test('the secret is in no reply before the draw', async () => {
  const sale = await openDraw(start());
  const [{ secret }] = await stores.sql('select secret from breakwater.queues where sale_id = $1', [sale.id]);
  await sale.advance();
  const replies = [await sale.enter('ann'), await sale.status(), await sale.report(), await sale.report('/queue')];
  expect(JSON.stringify([replies, await sale.draw()])).not.toContain(secret);
});

test('an entry that is being committed at the start is in the draw', async () => {
  const sale = await openDraw(start());
  const commit = await leaveEntryOpen(stores, sale, 'ann');
  await stores.sql(`update breakwater.sales set starts_at = now() where id = $1`, [sale.id]);
  const advancing = sale.advance();
  await someoneWaitsForLock(stores);
  await commit();
  await advancing;
  expect((await sale.draw()).items).toEqual([(await sale.current('ann')).body.id]);
});

test('while one instance draws another does not, and if the first dies the next gets the same order', async () => {
  const sale = await openDraw(start());
  await times(20, (n) => sale.entry(`fan-${n}`));
  await sale.start();
  await stores.sql('select breakwater.advance_queue($1)', [sale.id]);
  const doomed = await stores.pool.connect();
  await doomed.query('begin');
  await doomed.query('select breakwater.draw_queue($1)', [sale.id]);
  const { rows } = await doomed.query('select seed from breakwater.queues where sale_id = $1', [sale.id]);
  await stores.sql('select breakwater.draw_queue($1)', [sale.id]);
  await doomed.query('rollback').then(() => doomed.release());

  await sale.advance();
  const draw = await sale.draw();
  expect(draw.seed).toBe(rows[0].seed);
  expect(await sale.offered()).toEqual(orderOf(draw).slice(0, 10));
});

test('a draw stands when the start is put off, unless nobody had entered', async () => {
  const api = start();
  const later = { startsAt: inMs(HOUR_MS / 2) };
  const [empty, entered] = [await openQueue(api), await openQueue(api, { stock: { a: 0 } })];
  await entered.entry('ann');
  await Promise.all([empty.advance(), entered.advance()]);
  const before = [await empty.draw(), await entered.draw()];
  await Promise.all([empty.patch(later), entered.patch(later)]);

  expect(await empty.draw()).toEqual({ commitment: expect.not.stringContaining(before[0].commitment) });
  expect(await entered.draw()).toEqual(before[1]);
  expect([(await empty.entry('bob')).inDraw, (await entered.entry('bob')).inDraw]).toEqual([true, false]);
  await entered.adjust('a', 1);
  await entered.advance();
  expect(await entered.offered()).toEqual([]);
});

test('pruning removes the queues of sales that ended long ago, and no others', async () => {
  const api = start();
  const [old, running] = [await openQueue(api), await openQueue(api)];
  await Promise.all([old.entry('pruned'), running.entry('pruned')]);
  await old.patch({ startsAt: inMs(-3 * HOUR_MS), endsAt: inMs(-2 * HOUR_MS) });
  await api.settled();
  await stores.sql(`select breakwater.prune_queues(now() - interval '1 hour', 1000)`);
  expect([(await old.current('pruned')).status, (await running.current('pruned')).status]).toEqual([404, 200]);
  expect([(await old.report()).body.queue, (await old.report('/audit')).body.ok]).toEqual([null, true]);
});

test('erasing a shopper withdraws their entry, and leaves the draw as it was', async () => {
  const sale = await openDraw(start(), { stock: { a: 0 } });
  const { stays } = await sale.line({ erased: { a: 1 }, stays: { a: 1 } });
  await sale.start();
  await sale.advance();
  const draw = await sale.draw();
  await stores.sql(`select breakwater.erase_from_queues('erased', 'alias')`);
  await sale.adjust('a', 2);
  await sale.advance();
  expect([await sale.draw(), await sale.offered()]).toEqual([draw, [stays.id]]);
  expect((await sale.current('erased')).status).toBe(404);
  await sale.counts();
});
