import { expect, test } from 'vitest';
import { addProduct, inMs, openSale, tally, termsOf, times, useShop } from './sale-kit.ts';

const { stores, start, startStill } = await useShop();

async function idsOf(api, query: string, cursor = '') {
  const { body } = await api.public.get(`/v1/sales?${query}&cursor=${cursor}`);
  return [...body.items.map(({ id }) => id), ...(body.nextCursor ? await idsOf(api, query, body.nextCursor) : [])];
}

test("a product's list has its visible sales, with its own items only", async () => {
  const api = start();
  await addProduct(stores, 'boot');
  const [shoe, boot] = [termsOf().items[0], termsOf({ stock: { b: 4 }, productId: 'boot', price: 700 }).items[0]];
  expect(await idsOf(api, 'productId=boot')).toEqual([]);
  const mixed = await openSale(api, { items: [shoe, boot] });
  const soon = await openSale(api, { items: [boot], startsAt: inMs(600_000) });
  await openSale(api, { items: [boot], visibleAt: inMs(600_000), startsAt: inMs(600_000) });
  await openSale(api, { items: [boot], rehearsal: true });
  await openSale(api, { items: [{ id: 'a', productId: 'theirs', title: 'Own', price: 1, initialStock: 1 }] }, 'own');
  await mixed.hold('ann', { b: 1 });

  expect((await api.public.get('/v1/sales?productId=boot')).body.items).toMatchObject([
    { id: soon.id, state: 'upcoming' },
    { id: mixed.id, state: 'open', items: [{ id: 'b', price: 700, available: 3 }] },
  ]);
  expect(await idsOf(api, 'productId=boot&limit=1')).toEqual([soon.id, mixed.id]);
  expect(await idsOf(api, 'productId=theirs')).toEqual(['own']);
});

test('no cursor, limit or unknown product costs a statement of its own, and paging misses no sale', async () => {
  const terms = JSON.stringify({
    ...termsOf(),
    rehearsal: false,
    limitPerShopper: 1,
    holdSeconds: 1,
    extensionSeconds: 0,
    maxAbandonedHolds: 1,
  });
  await stores.sql(`select breakwater.save_sale('past-' || n, $1) from generate_series(1, 150) n`, [terms]);
  await stores.faults.redis.flush();
  const api = startStill();
  const meter = await stores.meter();
  const replies = await times(300, (n) =>
    api.public.get(n % 3 ? `/v1/sales?limit=${1 + (n % 100)}&cursor=${n * 1e10}_a` : `/v1/sales?productId=no-${n}`),
  );
  const listed = await idsOf(api, 'limit=40');
  expect(tally(replies)).toEqual({ 200: 300 });
  expect(meter.statements.length).toBeLessThanOrEqual(4);
  const all = await stores.sql(`
    select id from breakwater.sales where not rehearsal and visible_at is null order by starts_at desc, id desc`);
  expect(listed).toEqual(all.map(({ id }) => id));
});
