import { afterAll, beforeEach, describe, expect, test } from 'vitest';
import { runtimes, startFleet } from '../support/fleet.ts';
import { createInstance } from '../support/instance.ts';
import { PATIENT, startStores } from '../support/stores.ts';
import { finding, fixture } from './read.ts';

const IMPORT = '/v1/admin/imports?currency=USD';
const CSV = { 'content-type': 'text/csv' };
const BYTES = { 'content-type': 'application/octet-stream' };

const stores = await startStores();
afterAll(stores.stop);
beforeEach(() => stores.sql('delete from breakwater.products'));

const storedRows = () => stores.sql('select *, xmin::text from breakwater.products order by id');

describe.each(runtimes)('on %s', async (runtime) => {
  const fleet = await startFleet({ runtime, env: { ...stores.env, ...PATIENT } });
  afterAll(fleet.stop);

  test.each([
    ['shopify.csv', 3, 5],
    ['shopify-new-headers.csv', 2, 3],
    ['woocommerce.csv', 5, 4],
    ['plain.csv', 2, 3],
    ['plain.jsonl', 2, 3],
    ['feed.xml', 2, 3],
  ])('%s is imported, and a second time changes nothing', async (name, products, variants) => {
    const first = await fleet.admin.post(IMPORT, fixture(name), CSV);
    expect(first).toMatchObject({ status: 200, body: { products, variants, changed: products } });
    const rows = await storedRows();
    expect(rows.flatMap((row) => row.variants)).toHaveLength(variants);
    expect((await fleet.admin.post(IMPORT, fixture(name), CSV)).body).toEqual({ ...first.body, changed: 0 });
    expect(await storedRows()).toEqual(rows);
  });

  test('an import is served at once, also over what was cached', async () => {
    const priceNow = async () => (await fleet.public.get('/v1/products/brass-cleat')).body.variants[0].price;
    await fleet.admin.post(IMPORT, fixture('shopify.csv'));
    expect(await priceNow()).toBe(1999);
    expect((await fleet.public.get('/v1/products/tide-table')).status).toBe(404);
    const again = await fleet.admin.post(IMPORT, fixture('shopify.csv').replace('19.99', '17.49'));
    expect(again.body.changed).toBe(1);
    expect(await priceNow()).toBe(1749);
  });

  test('an imported variant is sold, and importing again leaves the sale as it was', async () => {
    await fleet.admin.post(IMPORT, fixture('shopify.csv'));
    const sale = `/sales/jackets-${runtime}`;
    const item = { id: 'jacket', productId: 'deck-jacket', variantId: 'navy-blue-m', price: 9900, initialStock: 5 };
    const window = { startsAt: '2020-01-01T00:00:00Z', endsAt: '2100-01-01T00:00:00Z' };
    await fleet.admin.put(`/v1/admin${sale}`, {
      ...window,
      currency: 'USD',
      limitPerShopper: 2,
      holdSeconds: 600,
      items: [item],
    });
    const reserve = (shopperId) =>
      fleet
        .shopper(shopperId)
        .post(`/v1${sale}/reservations`, { lines: [{ itemId: 'jacket', quantity: 2 }] }, { 'idempotency-key': 'k' });
    expect((await reserve('ann')).status).toBe(201);

    const restocked = fixture('shopify.csv').replace('shopify,12,189.99', 'shopify,900,1.00');
    expect((await fleet.admin.post(IMPORT, restocked)).body.changed).toBe(1);
    const audit = await fleet.admin.get(`/v1/admin${sale}/audit`);
    expect(audit.body).toMatchObject({ ok: true, items: [{ stock: 5, held: 2, available: 3 }] });
    expect(await reserve('bob')).toMatchObject({ status: 201, body: { total: 19800 } });
  });

  test('what the admin list gives can be imported again', async () => {
    await fleet.admin.post(IMPORT, fixture('woocommerce.csv'));
    const { items } = (await fleet.admin.get('/v1/admin/products')).body;
    const lines = items.map((product) => JSON.stringify(product)).join('\n');
    expect((await fleet.admin.post('/v1/admin/imports', lines)).body).toMatchObject({ products: 5, changed: 0 });
  });

  test('a dry run writes nothing, and neither does a file with one bad row', async () => {
    const dryRun = await fleet.admin.post(`${IMPORT}&dryRun=true`, fixture('shopify.csv'));
    expect(dryRun.body).toMatchObject({ products: 3, drafts: 1, variants: 5, changed: null });
    const refusal = await fleet.admin.post(IMPORT, fixture('shopify.csv').replace('19.99', 'ask'));
    expect(refusal).toMatchObject({ status: 422, body: { code: 'invalid_file', errorCount: 1 } });
    expect(refusal.body.errors).toEqual([finding(6, 'Variant Price', '"ask"')]);
    expect(refusal.body.detail).toContain('Row 6, "Variant Price"');
    const broken = await fleet.admin.post(IMPORT, `${fixture('plain.csv')}a,"A"a,\n${'b,B\n'.repeat(50_000)}`);
    expect(broken.body.errors).toEqual([finding(5, undefined, 'quote')]);
    expect(await storedRows()).toEqual([]);
  });

  test('a file in another charset is refused until that is stated', async () => {
    const file = Buffer.from('id;title;price\ncup;Caf\xe9 \x96 cup;4,50 $\n', 'latin1');
    for (const type of [CSV, BYTES]) {
      expect((await fleet.admin.post(IMPORT, file, type)).body.errors).toEqual([
        finding(undefined, undefined, '"charset"'),
      ]);
    }
    expect((await fleet.admin.post(`${IMPORT}&charset=klingon`, file, BYTES)).body.detail).toContain('"klingon"');
    await fleet.admin.post(`${IMPORT}&charset=windows-1252`, file, BYTES);
    expect(await storedRows()).toMatchObject([{ title: 'Café – cup' }]);
    const declared = await fleet.admin.post(IMPORT, file, { 'content-type': 'application/csv; charset=windows-1252' });
    expect(declared.body.changed).toBe(0);
  });

  test('the options that a refusal suggests make the file readable', async () => {
    const file = 'Artikel;Bezeichnung;Größe;Preis (€, netto)\nmütze;Mütze;M;1.299,50\n';
    const { suggestion } = (await fleet.admin.post(IMPORT, file)).body;
    await fleet.admin.post(`${IMPORT}&${new URLSearchParams(suggestion)}`, file);
    expect(await storedRows()).toMatchObject([{ id: 'mütze', variants: [{ options: { Size: 'M' }, price: 129950 }] }]);
  });

  test("a sale price follows the shop's clock", async () => {
    const inAnHour = new Date(Date.now() + 3_600_000).toISOString().slice(0, 16);
    const file = `id,title,price,sale_price,sale_ends\na,A,10,8,${inAnHour}`;
    const priceIn = async (zone) => {
      await fleet.admin.post(`${IMPORT}&timeZone=${zone}`, file);
      return (await storedRows())[0].variants[0].price;
    };
    expect([await priceIn('UTC'), await priceIn('Asia/Tokyo')]).toEqual([800, 1000]);
  });

  test('only an admin imports, and a misspelt option is not ignored', async () => {
    const file = fixture('plain.csv');
    expect((await fleet.server.post(IMPORT, file)).status).toBe(403);
    expect((await fleet.admin.post(`${IMPORT}&dryrun=true`, file)).status).toBe(400);
    expect(await storedRows()).toEqual([]);
  });
});

test('a request takes 5 MB and 100,000 rows', async () => {
  const { admin } = createInstance(stores, PATIENT);
  const file = fixture('plain.jsonl');
  expect((await admin.post(IMPORT, file + ' '.repeat(5 * 2 ** 20))).status).toBe(413);
  expect((await admin.post(IMPORT, file + '\n'.repeat(99_998))).body.detail).toContain('breakwater import');
  expect((await admin.post(IMPORT, file + '\n'.repeat(99_997))).body.changed).toBe(2);
});

test('a large file whose last product the database refuses writes nothing', async () => {
  const { admin } = createInstance(stores, PATIENT);
  const file = `id,title,price\n${Array.from({ length: 6000 }, (_, n) => `p${n},P,1\n`).join('')}zz,Z,1\n`;
  await stores.sql(`alter table breakwater.products add constraint not_zz check (id <> 'zz')`);
  const { status } = await admin.post(IMPORT, file);
  await stores.sql('alter table breakwater.products drop constraint not_zz');
  expect(status).toBe(500);
  expect(await storedRows()).toEqual([]);
  expect((await admin.post(IMPORT, file)).body.changed).toBe(6001);
});
