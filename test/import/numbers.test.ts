import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { findCurrency } from '../../shared/catalog/import/currencies.ts';
import { Numbers } from '../../shared/catalog/import/numbers.ts';

/** The first price's amount, in a file that has all of them. */
function amountOf(prices: string[], code: string, mark?) {
  const numbers = new Numbers(mark);
  for (const price of prices) numbers.observe(price, findCurrency(code));
  return numbers.minorUnits(prices[0], findCurrency(code));
}

test.each([
  [['19.99'], 'USD', 1999],
  [['19,9'], 'EUR', 1990],
  [['.5'], 'USD', 50],
  [['19.9900'], 'USD', 1999],
  [['4.299E+01'], 'USD', 4299],
  [['$1,299.00'], 'USD', 129900],
  [['1.299,00 €'], 'EUR', 129900],
  [["CHF 1'299.50"], 'CHF', 129950],
  [['₹12,34,567'], 'INR', 123456700],
  [['１９．９９'], 'USD', 1999],
  [['1980.00'], 'JPY', 1980],
  [['¥1,000', '¥1,980'], 'JPY', 1000],
  [['1.250', '0.750'], 'KWD', 1250],
  [['1,299', '5.50'], 'USD', 129900],
  [['1.299', '5,50'], 'EUR', 129900],
  [['1500.50'], 'HUF', 150050],
])('%j in %s is %i', (prices, code, amount) => {
  expect(amountOf(prices, code)).toBe(amount);
});

test.each([
  [['1,299'], 'USD', 'decimals or thousands'],
  [['1.250'], 'KWD', 'decimals or thousands'],
  [['1,299', '5.50', '5,50'], 'USD', 'decimals or thousands'],
  [['1.299', '5.50'], 'USD', 'more decimals than the 2 of USD'],
  [['19.99'], 'JPY', 'more decimals than the 0 of JPY'],
  [['€5'], 'USD', 'not an amount in USD'],
  [['n/a'], 'USD', 'not a'],
  [['5k'], 'USD', 'not a'],
  [['1,2,3'], 'USD', 'not a number'],
  [['.'], 'USD', 'not a number'],
  [['5 10'], 'USD', 'not a number'],
  [['-5'], 'USD', 'negative'],
])('%j in %s is refused', (prices, code, problem) => {
  expect(amountOf(prices, code)).toEqual({ problem: expect.stringContaining(problem) });
});

test('a stated mark decides, and refuses the other', () => {
  expect(amountOf(['1,299'], 'USD', 'point')).toBe(129900);
  expect(amountOf(['1,299'], 'KWD', 'comma')).toBe(1299);
  expect(amountOf(['19,99'], 'USD', 'point')).toEqual({ problem: expect.stringContaining('decimal point') });
});

test('any amount as a locale writes it is exact under the right mark, and exact or refused without one', async () => {
  const locales = fc.constantFrom(
    ['en-US', 'point'],
    ['en-IN', 'point'],
    ['de-CH', 'point'],
    ['de-DE', 'comma'],
    ['fr-FR', 'comma'],
  );
  const amounts = fc.oneof(fc.nat(2_000_000), fc.integer({ min: 0, max: 1e12 }));
  const property = fc.property(
    amounts,
    locales,
    fc.constantFrom('USD', 'JPY', 'KWD'),
    (amount, [locale, mark], code) => {
      const { digits } = findCurrency(code);
      const text = new Intl.NumberFormat(locale, { maximumFractionDigits: digits }).format(`${amount}e-${digits}`);
      expect(amountOf([text], code, mark)).toBe(amount);
      expect([amount, { problem: expect.stringContaining('decimals or thousands') }]).toContainEqual(
        amountOf([text], code),
      );
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 1000 });
});
