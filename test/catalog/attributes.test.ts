import * as fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { createInstance } from '../support/instance.ts';
import { PATIENT, startStores } from '../support/stores.ts';
import { product } from './products.ts';

const stores = await startStores();
const app = createInstance(stores, PATIENT);
afterAll(stores.stop);

const PATH = '/v1/admin/products/cap';
const nested = (levels: number) => JSON.parse(`${'['.repeat(levels)}1${']'.repeat(levels)}`);
const withVariant = (fields) => product('Cap', { variants: [{ id: 'v', price: 900, ...fields }] });

test('any JSON comes back as given, and survives an export and an import', async () => {
  const values = fc.jsonValue({ maxDepth: 3 }).filter((value) => value !== null);
  const examples = [[JSON.parse('{"__proto__": {"de": "Mütze"}}')], [nested(32)], [false], ['']];
  const property = fc.asyncProperty(values, async (value) => {
    const attributes = JSON.parse(JSON.stringify(value));
    await app.admin.put(PATH, { ...withVariant({ attributes, compareAtPrice: 1200 }), attributes });
    const { body, text } = await app.public.get('/v1/products/cap');
    expect([body.attributes, body.variants[0].attributes]).toEqual([attributes, attributes]);
    expect(body.variants[0].compareAtPrice).toBe(1200);
    expect((await app.admin.post('/v1/admin/imports', text)).body).toMatchObject({ products: 1, changed: 0 });
  });
  await fc.assert(property, { seed: 2, numRuns: 20, examples });
});

test('a product that has neither shows neither, also after it had them', async () => {
  await app.admin.put(PATH, { ...withVariant({ compareAtPrice: 1200 }), attributes: { a: 1 } });
  await app.admin.put(PATH, withVariant({ compareAtPrice: null }));
  expect((await app.public.get('/v1/products/cap')).text).not.toMatch(/attributes|compareAtPrice/);
});

test.each([{ compareAtPrice: 9.5 }, { compareAtPrice: '12' }, { compareAtPrice: -1 }, { attributes: nested(33) }])(
  'the API and the table both refuse a variant with %j',
  async (fields) => {
    expect((await app.admin.put(PATH, withVariant(fields))).status).toBe(422);
    const insert = `insert into breakwater.products (id, title, currency, variants) values ('b', 'B', 'USD', $1)`;
    await expect(stores.sql(insert, [JSON.stringify(withVariant(fields).variants)])).rejects.toThrow('variants_have');
  },
);

test('an admin finds drafts too by a part of the id or the title', async () => {
  await app.admin.put('/v1/admin/products/oar-1', product('Ash Paddle 100%', { status: 'draft' }));
  const found = async (q) =>
    (await app.admin.get(`/v1/admin/products?${new URLSearchParams({ q })}`)).body.items.map(({ id }) => id);
  expect([await found('PADDLE'), await found('oar-'), await found('%'), await found('_')]).toEqual([
    ['oar-1'],
    ['oar-1'],
    ['oar-1'],
    [],
  ]);
});
