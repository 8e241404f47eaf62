import { expect, test } from 'vitest';
import { eventually } from '../support/eventually.ts';
import { onEachRuntime } from './on-each-runtime.ts';
import { addProduct, inMs, openSale, outcomeOf, runOut, tally, termsOf, times } from './sale-kit.ts';

onEachRuntime((shop) => {
  test('a new sale shows at once, with safe defaults', async () => {
    expect((await shop.api.public.get('/v1/sales/spring')).status).toBe(404);
    const { status, headers, body } = await (await openSale(shop.api, { stock: { b: 3, a: 4 } }, 'spring')).status();
    expect(status).toBe(200);
    expect(headers.get('cache-control')).toContain('max-age=1');
    expect(body).toMatchObject({ state: 'open', limitPerShopper: 1, holdSeconds: 300, available: 7, held: 0, sold: 0 });
    expect(body.items).toMatchObject([
      { id: 'b', productId: 'shoe', price: 1000, available: 3 },
      { id: 'a', available: 4 },
    ]);
  });

  test('saving a sale again, also many times at once, never resets or doubles its stock', async () => {
    const terms = termsOf();
    expect(tally(await times(6, () => shop.api.admin.put('/v1/admin/sales/twice', terms)))).toEqual({ 200: 5, 201: 1 });
    expect((await shop.api.admin.get('/v1/admin/sales/twice')).body.stock).toBe(10);

    const sale = await openSale(shop.api);
    await sale.buy('ann');
    await sale.adjust('a', 5);
    expect((await sale.edit({})).status).toBe(200);
    expect(await sale.counts()).toEqual({ a: [14, 0, 1] });
  });

  test('bad terms are refused with their cause, and write nothing', async () => {
    const [item] = termsOf().items;
    for (const [changes, cause] of [
      [{ endsAt: inMs(-7_200_000) }, 'endsAt: must be after startsAt'],
      [{ startsAt: 'soon' }, 'startsAt'],
      [{ startsAt: '0000-01-01T00:00:00Z' }, 'years 1970 to 9999'],
      [{ visibleAt: inMs(0) }, 'visibleAt'],
      [{ items: [] }, 'items'],
      [{ items: [item, item] }, 'distinct ids'],
      [{ holdSeconds: 0 }, 'holdSeconds'],
      [{ limitPerShopper: 1e6, items: [{ ...item, price: 1e12 }] }, 'totals are exact'],
      [{ items: [{ ...item, productId: 'boot' }] }, 'product "boot"'],
      [{ items: [{ ...item, variantId: '43' }] }, 'variant "43"'],
    ]) {
      const { status, body } = await shop.api.admin.put('/v1/admin/sales/bad', { ...termsOf(), ...changes });
      expect([status, body.detail]).toEqual([422, expect.stringContaining(cause)]);
    }
    expect((await shop.api.admin.get('/v1/admin/sales/bad')).status).toBe(404);
  });

  test('before the first hold any term may change', async () => {
    const sale = await openSale(shop.api, { stock: { a: 10, b: 5 } });
    await sale.adjust('a', -4);
    expect(outcomeOf(await sale.edit(termsOf({ stock: { a: 3 } })))).toBe('409 unsafe_edit');
    expect((await sale.edit(termsOf({ stock: { a: 20, c: 1 }, currency: 'EUR' }))).body.currency).toBe('EUR');
    expect(await sale.counts()).toEqual({ a: [16, 0, 0], c: [1, 0, 0] });
    await sale.edit({});
    expect(await sale.counts()).toEqual({ a: [6, 0, 0], b: [5, 0, 0] });
  });

  test('after the first hold, an edit is either safe or refused with the reason', async () => {
    await addProduct(shop.stores, 'sandal');
    const sale = await openSale(shop.api, { stock: { a: 10, b: 5 }, limitPerShopper: 3 });
    const hold = await sale.hold('ann', { a: 2 });
    for (const [changes, reason] of [
      [{ items: termsOf({ stock: { a: 11, b: 5 } }).items }, 'initialStock of item "a"'],
      [{ items: termsOf({ stock: { a: 10 } }).items }, '"b" cannot be removed'],
      [{ items: termsOf({ stock: { a: 10, b: 5 }, productId: 'sandal' }).items }, 'cannot change its product'],
      [{ currency: 'EUR' }, 'currency'],
      [{ limitPerShopper: 1 }, 'already has 2 units'],
      [{ rehearsal: true }, 'rehearsal'],
    ]) {
      expect((await sale.edit(changes)).body).toMatchObject({ status: 409, detail: expect.stringContaining(reason) });
    }

    const { items } = termsOf({ stock: { a: 10, b: 5, c: 1 }, price: 1500 });
    expect((await sale.edit({ items, limitPerShopper: 2, holdSeconds: 5 })).status).toBe(200);
    expect((await sale.hold('bob', { a: 1, c: 1 })).total).toBe(3000);
    expect((await sale.confirm(hold)).body).toMatchObject({ total: 2000, lines: [{ price: 1000 }] });
  });

  test('a stock change applies once, and a cut says how much can be removed', async () => {
    const sale = await openSale(shop.api, { stock: { a: 5 } });
    await sale.buy('ann');
    const hold = await sale.hold('bob');
    const replies = await times(4, () => sale.adjust('a', 2, 'delivery'));
    expect(replies.filter(({ headers }) => headers.get('idempotent-replayed') === 'true')).toHaveLength(3);
    expect(outcomeOf(await sale.adjust('a', 3, 'delivery'))).toBe('422 idempotency_key_reused');
    expect(outcomeOf(await sale.adjust('z', 3))).toBe('422 unknown_item');
    const body = { itemId: 'a', delta: 1, reason: 'recount' };
    const stray = await shop.api.admin.post('/v1/admin/sales/nowhere/stock', body, { 'Idempotency-Key': 'key' });
    expect(outcomeOf(stray)).toBe('404 not_found');
    expect(outcomeOf(await sale.adjust('a', 1e9))).toBe('409 stock_too_large');
    expect((await sale.adjust('a', -6)).body).toMatchObject({ status: 409, code: 'cut_too_large', removable: 5 });
    await runOut(shop.stores, hold);
    expect((await sale.adjust('a', -6)).body).toMatchObject({ stock: 1, available: 0 });
  });

  test('a pause stops new holds, and lets the ones that exist be paid', async () => {
    const sale = await openSale(shop.api);
    const hold = await sale.hold('ann');
    expect((await sale.control('pause')).body.state).toBe('paused');
    expect((await sale.edit({})).body.state).toBe('paused');
    expect((await sale.status()).body.state).toBe('paused');
    expect(outcomeOf(await sale.reserve('bob'))).toBe('409 paused');
    expect((await sale.confirm(hold)).status).toBe(200);
    expect((await sale.control('resume')).body.state).toBe('open');
    await sale.hold('bob');
  });

  test('the window and visibleAt decide what the public sees and may do', async () => {
    const hidden = await openSale(shop.api, { visibleAt: inMs(600_000), startsAt: inMs(900_000) });
    const upcoming = await openSale(shop.api, { visibleAt: inMs(-1000), startsAt: inMs(600_000) });
    const ended = await openSale(shop.api, { endsAt: inMs(-1000) });
    expect((await hidden.status()).status).toBe(404);
    const orders = `/v1/sales/${hidden.id}/orders`;
    expect([await shop.api.shopper('ann').get(orders), await shop.api.server.get(orders)].map(outcomeOf)).toEqual([
      '404 not_found',
      '200',
    ]);
    expect((await hidden.report()).body.state).toBe('upcoming');
    expect([(await upcoming.status()).body.state, (await ended.status()).body.state]).toEqual(['upcoming', 'ended']);
    const replies = await Promise.all([hidden, upcoming, ended].map((sale) => sale.reserve('ann')));
    expect(replies.map(outcomeOf)).toEqual(['404 not_found', '409 not_started', '409 ended']);

    expect(await idsOf(shop.api.admin, '/v1/admin/sales')).toEqual(
      expect.arrayContaining([hidden.id, upcoming.id, ended.id]),
    );
    const visible = await idsOf(shop.api.public, '/v1/sales');
    expect(visible[0]).toBe(upcoming.id);
    expect(visible).toContain(ended.id);
    expect(visible).not.toContain(hidden.id);
    expect(new Set(visible).size).toBe(visible.length);
    expect((await shop.api.public.get('/v1/sales?cursor=nonsense')).status).toBe(400);
  });

  test('a rehearsal needs no product, shows in no list or feed, and is deleted whole', async () => {
    const sale = await openSale(shop.api, { rehearsal: true, productId: 'imaginary' });
    await sale.refund(await sale.buy('understudy'), { a: 1 }, true);
    await sale.hold('understudy');
    expect(await idsOf(shop.api.admin, '/v1/admin/sales')).not.toContain(sale.id);
    expect((await shop.api.server.get('/v1/order-events?limit=100')).text).not.toContain(sale.id);
    expect((await shop.api.admin.get('/v1/admin/shoppers/understudy')).text).not.toContain(sale.id);

    expect((await shop.api.admin.delete(`/v1/admin/sales/${sale.id}`)).status).toBe(204);
    for (const table of ['sale_items', 'reservations', 'orders', 'stock_ledger']) {
      expect(await shop.stores.sql(`select from breakwater.${table} where sale_id = $1`, [sale.id])).toEqual([]);
    }
    await eventually(async () => (await sale.status()).status === 404);
  });

  test('a real sale can be deleted only until its first hold', async () => {
    const [unused, used] = [await openSale(shop.api), await openSale(shop.api)];
    await used.cancel(await used.hold('ann'));
    const remove = async ({ id }) => outcomeOf(await shop.api.admin.delete(`/v1/admin/sales/${id}`));
    expect([await remove(unused), await remove(unused), await remove(used)]).toEqual([
      '204',
      '404 not_found',
      '409 sale_in_use',
    ]);
  });
});

async function idsOf(caller, path: string, cursor = '') {
  const { body } = await caller.get(`${path}?limit=3${cursor && `&cursor=${cursor}`}`);
  return [...body.items.map(({ id }) => id), ...(body.nextCursor ? await idsOf(caller, path, body.nextCursor) : [])];
}
