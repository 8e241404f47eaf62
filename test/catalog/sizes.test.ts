import * as fc from 'fast-check';
import { afterAll, beforeEach, expect, test, vi } from 'vitest';
import { isAtOrBefore } from '../../shared/catalog/category-tree.ts';
import { createInstance } from '../support/instance.ts';
import { PATIENT, startStores } from '../support/stores.ts';
import { product, seedProducts } from './products.ts';

const stores = await startStores();
const app = createInstance(stores, PATIENT);
afterAll(stores.stop);
beforeEach(() => stores.sql('truncate breakwater.products'));

/** Any write through the API replays what SQL did before it. */
const replay = () => app.admin.delete('/v1/admin/products/none');

async function seedCategories(count: number, path: string) {
  await stores.sql(
    `insert into breakwater.products (id, title, category, currency, variants)
     select n, 'Part', ${path}, 'USD', '[]' from generate_series(1, $1) n`,
    [count],
  );
  await replay();
}

async function categoryPages() {
  const pages = [];
  for (let cursor = ''; cursor !== null; cursor = pages.at(-1).body.nextCursor) {
    pages.push(await app.server.get(`/v1/categories?${new URLSearchParams({ cursor })}`));
    expect(pages.at(-1).status).toBe(200);
  }
  return pages;
}

const flatten = (nodes) => nodes.flatMap(({ path, count, children }) => [[path, count], ...flatten(children)]);
const idsIn = async (category: string) =>
  (await app.server.get(`/v1/products?${new URLSearchParams({ category })}`)).body.items.map(({ id }) => id);

test('30,000 categories come in pages with true counts, and each lists its products', async () => {
  await seedCategories(30_000, `'Parts > Maker ' || n % 7 || ' > Spare part with the number ' || n`);
  const pages = await categoryPages();
  expect(pages.length).toBeGreaterThan(1);
  const counts = pages.flatMap(({ body }) => flatten(body.items));
  expect(new Set(counts.map(String)).size).toBe(30_008);
  expect(Object.fromEntries(counts)).toMatchObject({ Parts: 30_000, 'Parts > Maker 0': 4285, 'Parts > Maker 4': 4286 });

  const { nextCursor } = pages[0].body;
  expect(await idsIn(nextCursor)).toEqual([nextCursor.split(' ').at(-1)]);
  expect(await idsIn('Parts > Maker 6 > Spare part with the number 6')).toEqual(['6']);
  expect(await idsIn('Parts')).toHaveLength(20);

  const meter = await stores.meter();
  for (let n = 0; n < 20; n++) {
    expect(await idsIn(`Parts > Maker ${n} > None`)).toEqual([]);
    expect((await app.server.get(`/v1/categories?cursor=Q${n}`)).status).toBe(200);
  }
  expect(meter.statements.filter((text) => text.includes('category_counts'))).toEqual([]);
});

test('the longest and deepest paths stay within a reply, and a path that begins a page is found', async () => {
  await seedCategories(2000, `rpad(n::text, 440, 'x') || repeat(' > b', 9)`);
  const pages = await categoryPages();
  expect(Math.max(...pages.map(({ text }) => text.length))).toBeLessThan(5_000_000);
  expect(pages.flatMap(({ body }) => body.items)).toHaveLength(2000);
  expect(await idsIn(pages[0].body.nextCursor.split(' > ')[0])).toHaveLength(1);
});

test('paths are in the same order here as in PostgreSQL', async () => {
  const path = fc.string({ unit: fc.constantFrom('a', ' ', '&', 'é', '\uffe5', '🌊', ' > '), maxLength: 4 });
  const pairs = await fc.sample(fc.tuple(path, path), { seed: 5, numRuns: 300 });
  const rows = await stores.sql(
    `select (pair ->> 0) || ' > ' <= (pair ->> 1) || ' > ' collate "C" as before from json_array_elements($1) pair`,
    [JSON.stringify(pairs)],
  );
  expect(pairs.map(([a, b]) => isAtOrBefore(a, b))).toEqual(rows.map(({ before }) => before));
});

test('of many large products, `ids` and a cart read only what fits', async () => {
  const ids = Array.from({ length: 60 }, (_, n) => `big-${n + 1}`);
  await seedProducts(stores, 'big-', 60);
  await replay();
  const shopper = app.shopper('ann');
  for (const id of ids) await shopper.put(`/v1/cart/lines/${id}/a`, { quantity: 1 });
  await stores.sql(`update breakwater.products set description = repeat('x', 480000)`);
  await replay();
  const readMany = vi.spyOn(app.services.catalog.products, 'readMany');

  expect((await app.server.get(`/v1/products?ids=${ids}`)).body.code).toBe('too_large');
  const { lines, totals } = (await shopper.get('/v1/cart')).body;
  expect(lines.map(({ state }) => state)).toEqual(ids.map((_, n) => (n < 20 ? 'available' : 'too_large')));
  expect(totals).toEqual([{ currency: 'USD', total: 2000 }]);
  expect(readMany.mock.calls.map(([batch]) => batch.length)).toEqual([14, 14, 14]);
});

test('attributes that PostgreSQL spells too long are refused with the reason', async () => {
  const reply = await app.admin.put('/v1/admin/products/a', product('A', { attributes: Array(5000).fill(1e300) }));
  expect(reply).toMatchObject({ status: 422, body: { detail: expect.stringContaining('700 KB') } });
});
