import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { plainText } from '../../cli/demo-shop/browser/plain-text.ts';
import { formatAmount, parseAmount } from '../../functions/console/browser/kit/amounts.ts';
import { money } from '../../functions/console/browser/kit/format.ts';
import { newItemId } from '../../functions/console/browser/sales/item-ids.ts';
import { decimalsOf } from '../../shared/catalog/import/currencies.ts';
import { isId } from '../../shared/runtime/ids.ts';

test("money has the importer's digits", () => {
  expect(['JPY', 'HUF', 'KWD'].map(decimalsOf)).toEqual([0, 2, 3]);
  expect(money(1999, 'USD')).toBe('$19.99');
});

test('any price comes back from its field unchanged', async () => {
  const property = fc.property(fc.integer({ min: 0, max: 1e12 }), fc.constantFrom(0, 2, 3, 4), (price, decimals) => {
    expect(parseAmount(formatAmount(price, decimals), decimals)).toBe(price);
  });
  await fc.assert(property, { seed: 5, examples: [[1e12, 0]] });
});

test('an amount that could mean two things is refused', () => {
  expect(['19,9', '19.99', '19'].map((text) => parseAmount(text, 2))).toEqual([1990, 1999, 1900]);
  for (const text of ['1,500', '1.500', '1e3', '-1', '1 500', '']) expect(parseAmount(text, 2), text).toBeUndefined();
  expect([parseAmount('1,500', 3), parseAmount('1.500', 3)]).toEqual([undefined, 1500]);
});

test('the items of a sale get valid and distinct ids, whatever their names', async () => {
  const name = fc.oneof(
    fc.constantFrom('tee', 'tee-kids', 'kids-s', 's', '2'),
    fc.string({ unit: 'binary', maxLength: 300 }),
  );
  const property = fc.property(fc.array(fc.tuple(name, name)), (items) => {
    const ids = new Set<string>();
    for (const names of items) ids.add(newItemId(names, ids));
    expect([...ids].filter(isId)).toHaveLength(items.length);
  });
  await fc.assert(property, { seed: 5 });
});

test('a description loses its markup and keeps its words', () => {
  expect(plainText('<!-- a --><p>2 < 3 &ndash; <b class="x">warm</b></p>\n<script>a<b</script>')).toBe('2 < 3 – warm');
});
