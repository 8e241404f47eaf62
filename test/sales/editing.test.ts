import { expect, test } from 'vitest';
import { createClient } from '../../shared/client/client.ts';
import { addProduct, inMs, openSale, outcomeOf, tally, termsOf, times, useShop } from './sale-kit.ts';

const { stores, start } = await useShop();
const api = start();
const pathOf = (id: string) => `/v1/admin/sales/${id}`;

test('a PATCH changes what it names and keeps the rest, and is held to the rules of a PUT', async () => {
  const sale = await openSale(api, { title: 'Drop', holdSeconds: 60, limitPerShopper: 3 });
  await sale.hold('ann', { a: 2 });
  const endsAt = inMs(7_200_000);
  expect((await sale.patch({ endsAt, title: null })).body).toMatchObject({
    ...{ endsAt, title: null, holdSeconds: 60, limitPerShopper: 3, held: 2, revision: 2, deletable: false },
  });
  expect((await sale.status()).body.endsAt).toBe(endsAt);
  expect((await sale.patch({ endsAt: inMs(-7_200_000) })).body.detail).toContain('endsAt: must be after startsAt');
  const refused = [{ limitPerShopper: 1 }, { paused: true }, { holdSeconds: null }].map(sale.patch);
  expect((await Promise.all(refused)).map(outcomeOf)).toEqual([
    '409 unsafe_edit',
    '422 invalid_input',
    '422 invalid_input',
  ]);
  expect(outcomeOf(await api.admin.request('PATCH', pathOf('nowhere'), {}))).toBe('404 not_found');
});

test("a PATCH that another overtakes does not undo the other's change", async () => {
  const sale = await openSale(api);
  const slow = stores.faults.postgres.holdRequest('save_sale');
  const first = sale.patch({ title: 'First' });
  await slow.reached;
  await sale.on(start()).patch({ holdSeconds: 7 });
  slow.release();
  expect((await first).body).toMatchObject({ title: 'First', holdSeconds: 7 });
});

test("a GET reply is taken as a PUT, and its items' titles go on following the catalogue", async () => {
  await addProduct(stores, 'boot', 'Boot');
  const sale = await openSale(api, { productId: 'boot' });
  await sale.hold('ann');
  const { body } = await sale.report();
  await stores.sql(`update breakwater.products set title = 'Winter boot' where id = 'boot'`);
  const saved = await api.admin.put(pathOf(sale.id), { ...body, title: 'Again' });
  expect(saved.body).toMatchObject({ title: 'Again', held: 1, items: [{ title: 'Winter boot', sku: 'TS-42' }] });

  expect((await sale.edit({ paused: true })).body.detail).toContain('paused: cannot be set');
});

test('a create-only PUT never overwrites, and its own retry succeeds', async () => {
  const terms = termsOf();
  const create = (key: string, body = terms) =>
    api.admin.put(pathOf('once'), body, { 'If-None-Match': '*', 'Idempotency-Key': key });
  const rivals = await times(4, (n) => create(`key-${n}`));
  expect(tally(rivals)).toEqual({ 201: 1, '412 sale_exists': 3 });
  const key = `key-${rivals.findIndex(({ status }) => status === 201)}`;
  await api.admin.request('PATCH', pathOf('once'), { title: 'Edited' });
  const retry = await create(key);
  expect([retry.status, retry.headers.get('idempotent-replayed'), retry.body.title]).toEqual([201, 'true', 'Edited']);
  expect(outcomeOf(await create(key, { ...terms, title: 'Other' }))).toBe('412 sale_exists');
});

test('ending a sale stops new holds, lets the old be paid, is safe to repeat, and shows no hidden sale', async () => {
  const sale = await openSale(api);
  const hold = await sale.hold('ann');
  const { body } = await sale.control('end');
  expect([body.state, (await sale.status()).body.state]).toEqual(['ended', 'ended']);
  expect((await sale.control('end')).body.endsAt).toBe(body.endsAt);
  expect([await sale.reserve('bob'), await sale.confirm(hold)].map(outcomeOf)).toEqual(['409 ended', '200']);

  const hidden = await openSale(api, { visibleAt: inMs(600_000), startsAt: inMs(900_000) });
  expect((await hidden.control('end')).body.state).toBe('ended');
  expect([await hidden.status(), await hidden.patch({ title: 'Off' })].map(outcomeOf)).toEqual([
    '404 not_found',
    '200',
  ]);
  expect(outcomeOf(await api.admin.post(`${pathOf('nowhere')}/end`))).toBe('404 not_found');
});

test("the admin's list filters by state and searches ids and titles, through the client too", async () => {
  const fetch = async (url, init) => api.app.request(url, init);
  const { admin } = createClient({ url: 'http://shop.test', credential: stores.env.BREAKWATER_ADMIN_KEY, fetch });
  await admin.createSale('find-open', termsOf({ title: '50% off Été' }));
  await admin.createSale('find-soon', termsOf({ startsAt: inMs(600_000) }));
  await admin.createSale('find-over', termsOf());
  await admin.endSale('find-over');
  await admin.editSale('find-soon', { title: 'Later' });
  expect(await admin.createSale('find-open', termsOf())).toMatchObject({ code: 'sale_exists' });

  const found = async (query: string) =>
    (await api.admin.get(`/v1/admin/sales?${query}`)).body.items.map(({ id }) => id);
  expect(await found('q=FIND-&state=open,upcoming')).toEqual(['find-soon', 'find-open']);
  expect([await found('q=find&state=ended'), await found('q=%25'), await found('q=later')]).toEqual([
    ['find-over'],
    ['find-open'],
    ['find-soon'],
  ]);
  await admin.createSale('find-next', termsOf({ startsAt: inMs(900_000) }));
  expect(await found('q=find&state=upcoming')).toEqual(['find-soon', 'find-next']);
  expect(await admin.listSales({ q: 'find', state: ['paused', 'ended'] })).toMatchObject({ ok: true });
  expect((await api.admin.get('/v1/admin/sales?state=gone')).status).toBe(400);
});

test('an item that is in no catalogue is sold, and its order has its own title and SKU', async () => {
  const ticket = { id: 'a', title: 'Ticket', sku: 'T-1', options: { Day: 'Friday' }, price: 500, initialStock: 2 };
  const sale = await openSale(api, { items: [ticket] });
  expect((await sale.status()).body.items).toMatchObject([{ ...ticket, productId: null, variantId: null }]);
  const order = await sale.buy('ann');
  expect(order.lines).toMatchObject([{ title: 'Ticket', sku: 'T-1', productId: null }]);
  expect((await sale.refund(order, { a: 1 }, true)).status).toBe(201);
  expect((await sale.patch({ holdSeconds: 9 })).body.items).toMatchObject([ticket]);
  expect(await sale.counts()).toEqual({ a: [2, 0, 0] });
  expect((await sale.edit({ items: [{ ...ticket, title: null }] })).body.detail).toContain('or a title of its own');
});

test('a hold carries small metadata, which is part of what a retry must repeat', async () => {
  const sale = await openSale(api);
  const reserve = (metadata) =>
    api
      .shopper('ann')
      .post(
        `/v1/sales/${sale.id}/reservations`,
        { lines: [{ itemId: 'a', quantity: 1 }], metadata },
        { 'Idempotency-Key': 'k' },
      );
  expect(outcomeOf(await reserve({ note: 'x'.repeat(2048) }))).toBe('422 invalid_input');
  expect((await reserve({ cart: 7 })).body.metadata).toEqual({ cart: 7 });
  expect([await reserve({ cart: 7 }), await reserve({ cart: 8 })].map(outcomeOf)).toEqual([
    '201',
    '422 idempotency_key_reused',
  ]);
});
