import { describe, expect, test } from 'vitest';
import { finding, fixture, productsOf, read } from './read.ts';

const idsOf = (product) => product.variants.map(({ id }) => id);

describe('Shopify', () => {
  test('rows with one handle make one product, and a row with only an image is no variant', async () => {
    const { byId, ...summary } = await read(fixture('shopify.csv'));
    expect(summary).toMatchObject({ format: 'shopify', products: 3, drafts: 1, variants: 5, currencies: ['USD'] });
    expect(summary.warnings).toEqual([{ message: 'These columns are not imported: "Tags".' }]);
    expect(byId['deck-jacket']).toEqual({
      id: 'deck-jacket',
      title: 'Deck Jacket',
      description: `<p>Waxed cotton, "storm" collar.</p>\n<script>track('jacket')</script>`,
      status: 'active',
      category: 'Jackets',
      brand: 'Tidewater',
      images: ['front', 'back', 'cuff', 'ecru'].map((view) => `https://img.example/jacket-${view}.jpg`),
      currency: 'USD',
      variants: [
        {
          id: 'navy-blue-m',
          sku: '00417',
          options: { Color: 'Navy Blue', Size: 'M' },
          price: 18999,
          compareAtPrice: 22000,
          stock: 12,
        },
        {
          id: 'navy-blue-xl-plus',
          sku: '00417',
          options: { Color: 'Navy Blue', Size: 'XL+' },
          price: 18999,
          stock: -2,
        },
        { id: 'écru-m', sku: null, options: { Color: 'Écru', Size: 'M' }, price: 129900, stock: null },
      ],
    });
    expect(byId['brass-cleat']).toMatchObject({ title: 'Brass Cleat, 6"', images: ['https://img.example/cleat.jpg'] });
    expect(byId['brass-cleat'].variants).toEqual([
      { id: 'default', sku: 'CLEAT-6', options: {}, price: 1999, stock: 0 },
    ]);
    expect(byId['tide-table']).toMatchObject({ status: 'draft', variants: [{ price: 0, stock: null }] });
  });

  test('the newer headers are read, under a title row', async () => {
    expect(await productsOf(fixture('shopify-new-headers.csv'))).toMatchObject({
      'watch-cap': {
        status: 'active',
        category: 'Apparel & Accessories > Hats',
        variants: [
          { id: 'small', price: 2450, stock: null },
          { id: 'large', options: { Size: 'Large' }, price: 2600, stock: 4 },
        ],
      },
      'old-flag': { status: 'draft', category: 'Flags', variants: [{ id: 'default', price: 820 }] },
    });
  });

  test('a blank price is not free', async () => {
    const { errors } = await read('Handle,Title,Option1 Value,Variant Price\na,A,Red,5\na,,Blue,\nb,B,,\n');
    expect(errors).toEqual([finding(3, 'Variant Price', 'blank'), finding(4, 'Variant Price', 'No row')]);
  });
});

describe('WooCommerce', () => {
  const HEADER = 'ID,Type,SKU,Name,Parent,Regular price,Sale price,Date sale price starts,Date sale price ends\n';

  test('variations find their parent by SKU or by id, above or below them', async () => {
    const { byId, ...summary } = await read(fixture('woocommerce.csv'));
    expect(summary).toMatchObject({ format: 'woocommerce', products: 5, variants: 4 });
    expect(byId[30]).toEqual({
      id: '30',
      title: 'Rope',
      description: 'Three strands.\nSold by the metre.',
      status: 'active',
      category: 'Gear > Ropes, lines',
      brand: 'Tidewater',
      images: ['rope', 'coil', 'rope-10'].map((name) => `https://img.example/${name}.jpg`),
      currency: 'USD',
      variants: [
        { id: '32', sku: 'rope-8', options: { Width: '8 mm' }, price: 999, compareAtPrice: 1200, stock: 40 },
        { id: '31', sku: 'rope-10', options: { Width: '10 mm' }, price: 1450, stock: -3 },
      ],
    });
    expect(byId[40]).toMatchObject({ description: 'A download.', variants: [{ id: 'default', price: 400, stock: 0 }] });
    expect(byId[50]).toMatchObject({ status: 'draft', variants: [{ id: '51', price: 8000, stock: null }] });
    expect([byId[60].variants, byId[61].variants]).toEqual([[], []]);
    expect(summary.warnings).toEqual([
      finding(7, 'Type', 'grouped'),
      finding(8, 'Type', 'external'),
      finding(10, 'Published', 'disabled'),
    ]);
  });

  test('a row of an unknown type that has a parent is a variation', async () => {
    const byId = await productsOf(`${HEADER}1,Variabel,oar,Oar\n2.0,Variante,,Oar - Ash,oar,80\n`);
    expect(Object.values(byId).map(idsOf)).toEqual([['2']]);
  });

  test('without IDs, SKUs are the ids', async () => {
    const byId = await productsOf(`${HEADER},variation,oar-ash,,oar,80\n,variable,oar,Oar\n`);
    expect(idsOf(byId.oar)).toEqual(['oar-ash']);
  });

  test.each([
    ['2027-02-01 0:00:00', '2027-03-01 23:59:59', 800, 'ends on 2027-03-01'],
    ['2027-03-02', '', 1000, 'starts on 2027-03-02'],
    ['', '2027-02-28', 1000, undefined],
  ])('a sale price from "%s" to "%s" gives %i', async (starts, ends, price, warning) => {
    const { byId, warnings } = await read(`${HEADER}1,simple,,Oar,,10,8,${starts},${ends}\n`);
    expect(byId[1].variants[0].price).toBe(price);
    expect(warnings.filter(({ row }) => row)).toEqual(warning ? [finding(2, 'Sale price', warning)] : []);
  });

  test('what has no price is not for sale', async () => {
    const { byId, warnings } = await read(`${HEADER}1,simple,,Oar,,\n`);
    expect(byId[1].variants).toEqual([]);
    expect(warnings).toContainEqual(finding(2, 'Regular price', 'blank'));
  });

  test('a parent that is missing or not unique, a repeated or respelled ID and an unclear date are errors', async () => {
    const rows = [
      '1,variation,,,nobody,5',
      '2,variation,,,id:99,5',
      '3,variation,,,,5',
      '4,variable,twice,A',
      '5,variable,twice,B',
      '6,variation,,,twice,5',
      '5,simple,,C,,5',
      '7,simple,,D,,5,4,01/04/2027',
      '1.000,simple,,E,,5',
    ];
    expect((await read(HEADER + rows.join('\n'))).errors).toEqual([
      finding(2, 'Parent', '"nobody"'),
      finding(3, 'Parent', '"id:99"'),
      finding(4, 'Parent', 'no parent'),
      finding(7, 'Parent', 'Rows 5 and 6'),
      finding(8, 'ID', 'row 6'),
      finding(9, 'Date sale price starts', 'the month first'),
      finding(10, 'ID', 'only digits'),
    ]);
  });
});

describe('plain files', () => {
  test('each row is a variant', async () => {
    const { smock, lamp } = await productsOf(fixture('plain.csv'));
    expect(smock).toMatchObject({ title: 'Smock', category: 'Clothing > Tops', brand: 'Tidewater' });
    expect(smock.variants).toEqual([
      { id: 'button-s', sku: 'SM-S', options: { Cuff: 'Button', Size: 'S' }, price: 6490, stock: 3 },
      { id: 'button-l', sku: 'SM-L', options: { Cuff: 'Button', Size: 'L' }, price: 6990, stock: null },
    ]);
    expect(lamp).toMatchObject({
      status: 'draft',
      images: ['https://img.example/w_80,h_80/lamp.jpg', 'https://img.example/lit.jpg'],
      variants: [{ id: 'lamp-1-2', price: 125000, stock: 1200 }],
    });
  });

  test('JSON Lines gives the same products', async () => {
    expect(await productsOf(fixture('plain.jsonl'))).toEqual(await productsOf(fixture('plain.csv')));
  });

  test('whole products in the form of the API come back as they were', async () => {
    const byId = await productsOf(fixture('shopify.csv'));
    const lines = Object.values(byId).map((product) => JSON.stringify(product));
    expect(await productsOf(lines.join('\n'), { currency: undefined })).toEqual(byId);
  });

  test('a row may name its currency and its variant, and a SKU serves where there are no ids', async () => {
    const byId = await productsOf('sku,name,variant id,price,currency\nA-1,Tea,tin,1980,jpy\nB-1,Mug,,4.5,\n');
    expect(byId['A-1']).toMatchObject({ currency: 'JPY', variants: [{ id: 'tin', price: 1980 }] });
    expect(byId['B-1']).toMatchObject({ currency: 'USD', variants: [{ id: 'B-1', price: 450 }] });
  });

  test("a product's fields may come in its last row, and a SKU may be its variant's id too", async () => {
    const lines = [
      '{"id":"a","sku":"A1","price":1}',
      '{"id":"a","sku":"A2","price":2,"title":"A","currency":"JPY","images":[{"src":"x"}]}',
    ];
    const { byId, warnings } = await read(lines.join('\n'), { columns: 'variantId:sku' });
    expect(byId.a).toMatchObject({
      title: 'A',
      currency: 'JPY',
      variants: [{ id: 'A1', sku: 'A1', price: 1 }, { price: 2 }],
    });
    expect(warnings).toContainEqual({ message: expect.stringContaining('not imported: "images.0"') });
  });

  test('columns that are missing or unknown are named in warnings', async () => {
    const { warnings } = await read('id,title,price,descripton,stock\na,A,1,Nice,2\n');
    expect(warnings.map(({ message }) => message)).toEqual([
      expect.stringContaining('no column for description, status, category, brand, images, sku.'),
      expect.stringContaining('not imported: "descripton"'),
    ]);
  });

  test('variants whose words come out alike keep ids of their own, in any order', async () => {
    const rows = ['a,A,1/2,1', 'a,A,1-2,1', 'a,A,🔥,1', 'a,A,9.5,1'];
    const { a } = await productsOf(`id,title,size,price\n${rows.join('\n')}`);
    const { a: reversed } = await productsOf(`id,title,size,price\n${rows.toReversed().join('\n')}`);
    expect(idsOf(a)).toMatchInlineSnapshot(`
      [
        "1-2-3yb44f",
        "1-2-1t5thid",
        "variant-tl5xcx",
        "9.5",
      ]
    `);
    expect(idsOf(reversed)).toEqual(idsOf(a).toReversed());
  });
});
