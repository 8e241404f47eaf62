import { randomUUID } from 'node:crypto';
import { expect, onTestFinished, test } from 'vitest';
import { createClient } from '../../shared/client/client.ts';
import { useStripeShop } from '../payments/payment-kit.ts';
import { leaveEntryOpen, openQueue } from '../queue/queue-kit.ts';
import { linesOf, openSale, runOut, someoneWaitsForLock, times } from '../sales/sale-kit.ts';
import { runtimes, startFleet } from '../support/fleet.ts';
import { createInstance } from '../support/instance.ts';

const shop = await useStripeShop();
const { stores, api } = shop;
const keyed = (key = randomUUID()) => ({ 'Idempotency-Key': key });
const erase = (id: string, via = api, query = '') =>
  via.admin.delete(`/v1/admin/shoppers/${encodeURIComponent(id)}${query}`);
const succeeding = async (request) => {
  const { status, text, body } = await request;
  expect(status, text).toBeLessThan(300);
  return body;
};

const READ_VALUE = {
  string: ['GET'],
  hash: ['HGETALL'],
  set: ['SMEMBERS'],
  zset: ['ZRANGE', 0, -1],
  list: ['LRANGE', 0, -1],
  stream: ['XRANGE', '-', '+'],
};

/** The tables and the Redis keys, of whatever feature, that have this text anywhere in them. */
async function placesWith(text: string) {
  const places = [];
  for (const { tablename } of await stores.sql(`select tablename from pg_tables where schemaname = 'breakwater'`)) {
    const rows = await stores.sql(`select from breakwater.${tablename} row where strpos(row::text, $1) > 0`, [text]);
    if (rows.length > 0) places.push(tablename);
  }
  for (const key of await stores.redis.keys('*')) {
    const type = await stores.redis.type(key);
    if (type === 'none') continue;
    const [command, ...args] = READ_VALUE[type];
    if (`${key} ${await stores.redis.call(command, key, ...args)}`.includes(text))
      places.push(key.replace(/:{.*}/, '').split(':').slice(1, 3).join(' '));
  }
  return [...new Set(places)];
}

/** Uses every feature, and puts `mark` in all that the shopper or the shop can say about them. */
async function liveALife(id: string, mark: string) {
  const limited = createInstance(stores, { BREAKWATER_COSTLY_READS_PER_MINUTE: '100' });
  const signIn = () => succeeding(api.server.post('/v1/sessions', { shopperId: id, data: { mark } }, keyed()));
  await succeeding(api.withToken((await signIn()).token).delete('/v1/sessions'));
  const browser = limited.withToken((await signIn()).token);
  await succeeding(browser.post('/v1/cart/lines', { productId: 'shoe', variantId: '42', quantity: 1 }, keyed()));
  await succeeding(browser.put('/v1/likes/shoe'));
  await succeeding(api.server.put(`/v1/leaderboards/points/members/${encodeURIComponent(id)}`, { score: 7 }));

  const sale = await openSale(api, { limitPerShopper: 10 });
  const hold = (units) =>
    succeeding(
      browser.post(
        `/v1/sales/${sale.id}/reservations`,
        { lines: linesOf(units), metadata: { mark } },
        keyed(mark + randomUUID()),
      ),
    );
  const { order } = await shop.buy(await hold({ a: 3 }), { customerEmail: `${mark}@shop.example` });
  const refund = { lines: linesOf({ a: 1 }), restock: true, reason: `${mark} rang` };
  await succeeding(api.admin.post(`/v1/orders/${order.id}/refunds`, refund, keyed()));
  const expired = await hold({ a: 1 });
  await runOut(stores, expired);
  const live = await hold({ a: 2 });
  for (const by of ['day', 'month']) await succeeding(browser.get(`/v1/order-statistics?by=${by}`));

  const queue = await openQueue(api, { stock: { a: 1, b: 0 }, eligibility: { allowlist: true } });
  await succeeding(api.admin.post(`/v1/admin/sales/${queue.id}/allowlist`, { shopperIds: [id, 'next'] }));
  for (const shopper of [id, 'next']) await queue.entry(shopper);
  await queue.advance();
  const waitlist = await openQueue(api, { stock: { a: 0 } });
  await waitlist.entry(id);

  await Promise.all([api.admin.post('/v1/admin/jobs/run'), limited.settled()]).then(api.settled);
  return { browser, sale, order, expired, live, queue, waitlist };
}

test('a shopper is gone from every table and Redis key, and the books and their neighbour are as before', async () => {
  const [id, neighbour] = ['zq7/é: *@x', 'zq8'];
  const other = await liveALife(neighbour, 'mark8');
  const { browser, sale, order, expired, live, queue, waitlist } = await liveALife(id, 'mark7');
  const neighbours = await placesWith(neighbour);
  expect(await placesWith('zq7')).toEqual(
    expect.arrayContaining(['orders', 'entries', 'webhook_messages', 'storefront cart', 'cache entry', 'limits reads']),
  );
  expect(await placesWith('mark7')).toEqual(
    expect.arrayContaining(['orders', 'refunds', 'stock_ledger', 'reservations']),
  );
  const booked = (await api.server.get(`/v1/orders/${order.id}`)).body;

  expect((await erase(id)).status).toBe(204);
  await api.admin.post('/v1/admin/jobs/run').then(api.settled);

  expect([...(await placesWith('zq7')), ...(await placesWith('mark7'))]).toEqual([]);
  expect((await browser.get('/v1/cart')).status).toBe(401);
  expect((await api.shopper(id).get('/v1/order-statistics')).body.periods).toEqual([]);
  const erased = { shopperId: expect.stringMatching(/^erased-/), metadata: null, customer: null };
  expect((await api.server.get(`/v1/orders/${order.id}`)).body).toEqual({ ...booked, ...erased });
  expect(await sale.counts()).toEqual({ a: [8, 0, 2] });
  for (const hold of [expired, live]) expect((await sale.confirm(hold)).body.code).toBe('hold_lost');
  await queue.advance();
  expect(await queue.states('next')).toEqual(['offered']);
  await waitlist.adjust('a', 1).then(waitlist.advance);
  expect(await waitlist.counts()).toEqual({ a: [1, 0, 0] });
  expect((await api.public.get('/v1/like-counts?ids=shoe')).body.items).toEqual([{ productId: 'shoe', count: 1 }]);

  const lasting = (places) => places.filter((place) => !place.startsWith('limits')).sort();
  expect(lasting(await placesWith(neighbour))).toEqual(lasting(neighbours));
  expect(await other.sale.counts()).toEqual({ a: [6, 2, 2] });
  const { items } = (await api.admin.get('/v1/admin/audit-log?target=shoppers')).body;
  expect(items).toMatchObject([{ actor: 'BREAKWATER_ADMIN_KEY', action: 'DELETE /v1/admin/shoppers/{shopperId}' }]);
});

test('holds and entries are erased and counted while their features are off', async () => {
  await (await openSale(api)).hold('zq6');
  await (await openQueue(api, { stock: { a: 0 } })).entry('zq6');
  const bare = createInstance(stores, { BREAKWATER_FEATURES_OFF: 'sales,queue,payments,drops,webhooks' });
  expect((await erase('zq6', bare)).headers.get('Erased-Records')).toBe('2');
  expect(await placesWith('zq6')).toEqual([]);
  expect((await erase('zq6', bare)).headers.get('Erased-Records')).toBe('0');
});

test('a payment that completes after the erasure is voided, and brings no details back', async () => {
  const sale = await openSale(api);
  const intent = await shop.pay(await sale.hold('zq9'), { customerEmail: 'zq9@shop.example' });
  await erase('zq9');
  await shop.deliverAll();
  expect(intent.status).toBe('canceled');
  expect(await placesWith('zq9')).toEqual([]);
});

test('erasures among purchases in sales that share a limit fail nobody', async () => {
  const sales = await times(3, () => openSale(api, { stock: { a: 100 }, limitGroup: 'shared', limitPerShopper: 9 }));
  for (const sale of sales) await times(8, (n) => sale.hold(`leaver-${n}`));
  const second = createInstance(stores);
  const [erasures] = await Promise.all([
    times(8, (n) => erase(`leaver-${n}`, n % 2 ? api : second)),
    times(30, (n) => sales[n % 3].on(n % 2 ? api : second).buy(`buyer-${n}`)),
  ]);
  expect(erasures.map(({ status }) => status)).toEqual(Array(8).fill(204));
  for (const sale of sales) expect(await sale.counts()).toEqual({ a: [90, 0, 10] });
});

test('erasures among entries, offers, checkouts and settlements deadlock nobody and leave nothing', async () => {
  const sale = await openQueue(api, { stock: { a: 12 } });
  const leavers = Array.from({ length: 16 }, (_, n) => `zq3-${n}`);
  for (const id of leavers) await sale.entry(id);
  await sale.finish();
  // Four have bought, four have paid with their event on its way, four have an offer, and four wait.
  const offers = await times(12, (n) => sale.offer(leavers[n]));
  for (const offer of offers.slice(0, 4)) await shop.buy(offer, { customerEmail: 'zq3@shop.example' });
  for (const offer of offers.slice(4, 8)) await shop.pay(offer, { customerEmail: 'zq3@shop.example' });

  // Its lock on the queue stops the first erasure halfway, with its shopper's order in hand.
  const commit = await leaveEntryOpen(stores, sale, 'first-in');
  const second = createInstance(stores);
  const first = erase(leavers[0], second);
  await someoneWaitsForLock(stores);
  // Like an offer, this locks the sale and then its queue.
  const barring = api.admin.post(`/v1/admin/sales/${sale.id}/denylist`, { shopperIds: ['barred'] });
  await someoneWaitsForLock(stores, 2);
  const racing = Promise.all([
    times(15, (n) => erase(leavers[15 - n], second)),
    times(4, (n) => shop.checkout(offers[8 + n], { customerEmail: 'zq3@shop.example' })),
    times(20, (n) => sale.enter(`newcomer-${n}`)),
    Promise.all(shop.stripe.events.held.splice(0).map((event) => shop.deliver(event))),
  ]);
  await someoneWaitsForLock(stores, 3);
  const [replies] = await Promise.all([racing, commit(), sale.advance(), shop.reconcile()]);

  expect([await first, await barring, ...replies.flat()].filter(({ status }) => status >= 500)).toEqual([]);
  await sale.finish();
  expect(await placesWith('zq3')).toEqual([]);
  expect((await sale.counts()).a[0]).toBe(0);
});

test('an outage is a 503, and the repeat finishes the work', async () => {
  const sale = await openSale(api);
  await sale.buy('zq5');
  const unlucky = createInstance(stores);
  onTestFinished(() => stores.faults.redis.heal());
  stores.faults.redis.down();
  expect((await erase('zq5', unlucky)).status).toBe(503);
  stores.faults.redis.heal();
  expect((await erase('zq5')).status).toBe(204);
  expect(await placesWith('zq5')).toEqual([]);
});

test("a product with the shopper's id keeps its likes, and boards can be left alone", async () => {
  await api.shopper('fan').put('/v1/likes/shoe');
  await api.server.put('/v1/leaderboards/picks/members/shoe', { score: 1 });
  const isOn = async (board) => (await api.server.get(`/v1/leaderboards/${board}/members/shoe`)).status === 200;
  await erase('shoe', api, '?leaderboards=keep');
  expect(await isOn('picks')).toBe(true);
  await erase('shoe');
  expect([await isOn('picks'), await isOn('most-liked')]).toEqual([false, true]);
});

test.each(['.', '..'])('the client erases the shopper "%s", whom no path can name', async (id) => {
  const credential = stores.env.BREAKWATER_ADMIN_KEY;
  const { admin } = createClient({ url: 'http://shop.example', credential, fetch: api.app.request });
  await (await openSale(api)).buy(id);
  expect((await admin.eraseShopper(id)).ok).toBe(true);
  expect((await api.shopper(id).get('/v1/orders')).body.items).toEqual([]);
  expect(await admin.eraseShopper('')).toMatchObject({ status: 400 });
});

test.each(runtimes)('on %s a shopper is erased', async (runtime) => {
  await using fleet = await startFleet({ runtime, env: stores.env });
  await (await openSale(fleet)).buy(`zq-${runtime}`);
  await fleet.shopper(`zq-${runtime}`).put('/v1/likes/shoe');
  expect((await erase(`zq-${runtime}`, fleet)).status).toBe(204);
  expect(await placesWith(`zq-${runtime}`)).toEqual([]);
});

test('old messages, queues and audit entries are pruned, and younger ones stay', async () => {
  const [old, young] = await times(2, () => openQueue(api, { stock: { a: 0 } }));
  for (const [sale, days] of [
    [old, 1],
    [young, -1],
  ]) {
    await sale.entry('zq4');
    await stores.sql(
      `with ended as (
        update breakwater.sales set starts_at = '2000-01-01', ends_at = now() - make_interval(days => 90 + $2) where id = $1
      ), logged as (
        update breakwater.audit_log set at = now() - make_interval(days => 400 + $2) where target = 'sales/' || $1
      )
      insert into breakwater.webhook_messages (webhook_id, id, type, data, created_at)
      values ($1, gen_random_uuid(), 'sale.ended', '{}', now() - make_interval(days => 30 + $2))`,
      [sale.id, days],
    );
  }
  await api.admin.post('/v1/admin/jobs/run');
  const kept = await stores.sql(
    `select webhook_id as id from breakwater.webhook_messages where webhook_id = any ($1)
    union all select sale_id from breakwater.queues where sale_id = any ($1)
    union all select substr(target, 7) from breakwater.audit_log where substr(target, 7) = any ($1)`,
    [[old.id, young.id]],
  );
  expect(kept).toEqual(Array(3).fill({ id: young.id }));
});
