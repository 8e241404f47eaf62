// ISO 4217. Intl's digits are those of everyday display, and change with the runtime's version.
export const UNUSUAL_DIGITS: [digits: number, codes: string][] = [
  [0, 'BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF'],
  [3, 'BHD IQD JOD KWD LYD OMR TND'],
  [4, 'CLF UYW'],
];

export const CURRENCY_RULE = 'must be an ISO 4217 code, such as USD';

export interface Currency {
  code: string;
  /** Of its minor unit: 2 for cents. */
  digits: number;
  /** What may stand beside an amount. */
  signs: string[];
}

const currencies = new Map<string, Currency>();
let knownCodes: Set<string> | undefined;

/** Of the minor unit, also for a code that the runtime's Intl does not list. */
export function decimalsOf(code: string): number {
  return UNUSUAL_DIGITS.find(([, codes]) => codes.split(' ').includes(code))?.[0] ?? 2;
}

/** Undefined for a code that does not exist, since `YEN` read with two digits would multiply every price by 100. */
export function findCurrency(text: string): Currency | undefined {
  const code = text.toUpperCase();
  knownCodes ??= new Set(Intl.supportedValuesOf('currency'));
  if (knownCodes.has(code) && !currencies.has(code)) {
    const digits = decimalsOf(code);
    currencies.set(code, { code, digits, signs: [code, signOf(code, 'symbol'), signOf(code, 'narrowSymbol')] });
  }
  return currencies.get(code);
}

/** Whether a header such as `Price EUR` names a currency, and not the given one. */
export function namesOtherCurrency(header: string, currency: string | undefined): boolean {
  const named = header.match(/(?<![A-Za-z])[A-Z]{3}(?![A-Za-z])|(?<=_)[a-z]{3}$/g)?.findLast(findCurrency);
  return currency !== undefined && named !== undefined && named.toUpperCase() !== currency;
}

function signOf(currency: string, currencyDisplay: 'symbol' | 'narrowSymbol'): string {
  const parts = new Intl.NumberFormat('en', { style: 'currency', currency, currencyDisplay }).formatToParts(1);
  return (parts.find(({ type }) => type === 'currency')?.value ?? currency).toUpperCase();
}
