import { decimalsOf } from '../../../shared/catalog/import/currencies.ts';
import type { SaleStatus } from '../../../shared/client/client.ts';
import type { Line } from '../../../shared/sales/reservation-schema.ts';
import { WORDS, type Word, type Words } from './words.ts';

export type Item = SaleStatus['items'][number];

const DAY_SECONDS = 86_400;

/** The shop's words, and numbers, money and times as its locale writes them. */
export class Wording {
  readonly #words: Words;
  readonly #locale: string | undefined;

  constructor(words: Partial<Words>, locale: string | undefined) {
    this.#words = { ...WORDS, ...words };
    // Pages often have a tag such as en_US, on which Intl throws.
    this.#locale = /^[a-z]{2,3}(?:-[a-z]{4})?(?:-[a-z]{2})?(?![a-z])/i.exec(locale?.replaceAll('_', '-') ?? '')?.[0];
  }

  say(word: Word, values: Record<string, string | number> = {}): string {
    return this.#words[word].replace(
      /\{(\w+)\}/g,
      (_, name: string) => values[name]?.toLocaleString(this.#locale) ?? '',
    );
  }

  problem(code: string): string {
    return this.say(`problem.${code}` in WORDS ? (`problem.${code}` as Word) : 'problem');
  }

  money(minorUnits: number, currency: string): string {
    const digits = decimalsOf(currency);
    const style = { style: 'currency', currency, trailingZeroDisplay: 'stripIfInteger' } as const;
    return (minorUnits / 10 ** digits).toLocaleString(this.#locale, { ...style, minimumFractionDigits: digits });
  }

  time(moment: string): string {
    return new Date(moment).toLocaleString(this.#locale, { dateStyle: 'medium', timeStyle: 'short' });
  }

  /** Rounded down, so that it never promises more time than there is. */
  duration(seconds: number): string {
    const [unit, size] = seconds >= 7200 ? ['hour', 3600] : seconds >= 120 ? ['minute', 60] : ['second', 1];
    return this.#amount(Math.floor(seconds / size), unit);
  }

  countdown(ms: number): string {
    const seconds = Math.max(0, Math.ceil(ms / 1000));
    if (seconds >= 2 * DAY_SECONDS) return this.#amount(Math.floor(seconds / DAY_SECONDS), 'day');
    const parts = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60];
    const shown = parts.slice(parts[0] ? 0 : 1);
    return shown.map((part, at) => part.toLocaleString(this.#locale, { minimumIntegerDigits: at ? 2 : 1 })).join(':');
  }

  lines(lines: Line[], sale: SaleStatus): string {
    return new Intl.ListFormat(this.#locale).format(lines.map((line) => this.line(line, sale)));
  }

  line({ itemId, quantity }: Line, { items }: SaleStatus): string {
    const found = items.find(({ id }) => id === itemId);
    const item = found ? nameOf(found) : itemId;
    return quantity === 1 ? item : this.say('line', { quantity, item });
  }

  #amount(count: number, unit: string): string {
    return count.toLocaleString(this.#locale, { style: 'unit', unit, unitDisplay: 'long' });
  }
}

export function nameOf({ id, title, options }: Item): string {
  const words = title?.split(/[\s,/()]+/) ?? [];
  return [title ?? id, ...Object.values(options ?? {}).filter((value) => !words.includes(value))].join(', ');
}
