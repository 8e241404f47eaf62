import { decimalsOf } from '../../../../shared/catalog/import/currencies.ts';

export const count = new Intl.NumberFormat('en', { maximumFractionDigits: 1 }).format;

export const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 }).format;

/** "1 draft", "58 drafts". */
export function counted(amount: number, one: string, many = `${one}s`): string {
  return `${count(amount)} ${amount === 1 ? one : many}`;
}

export function percent(part: number, whole: number): string {
  return whole >= 1 ? `${count((100 * part) / whole)}%` : '–';
}

export function total(amounts: number[]): number {
  return amounts.reduce((sum, amount) => sum + amount, 0);
}

export function money(minorUnits: number, currency: string): string {
  const decimals = decimalsOf(currency);
  const style = { style: 'currency', currency, minimumFractionDigits: decimals } as const;
  return (minorUnits / 10 ** decimals).toLocaleString('en', style);
}

export function moment(instant: string, timeStyle: 'short' | 'medium' = 'short'): string {
  return new Date(instant).toLocaleString(undefined, { dateStyle: 'medium', timeStyle });
}

/** The zone of every time that the pages show or take. */
export const timeZone = new Intl.DateTimeFormat().resolvedOptions().timeZone;

const UNIT_SECONDS = { d: 86_400, h: 3600, min: 60, s: 1 };

/** Its `parts` largest units: "2 h 30 min". It never rounds up. */
export function duration(ms: number, parts = 2): string {
  let left = Math.max(0, ms) / 1000;
  if (left < 10) return `${count(left)} s`;
  const amounts = Object.entries(UNIT_SECONDS).flatMap(([unit, seconds]) => {
    const amount = Math.floor(left / seconds);
    left -= amount * seconds;
    return amount > 0 ? `${amount} ${unit}` : [];
  });
  return amounts.slice(0, parts).join(' ');
}

/** A code as words: "hold_lost" and "holdLost" are "hold lost". */
export function words(code: string): string {
  return code.replaceAll(/[_.]/g, ' ').replace(/(?<=[a-z])[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
}

export interface NamedItem {
  id: string;
  title: string | null;
  options: Record<string, string> | null;
}

/** "Storm jacket, M, Navy". */
export function itemName({ id, title, options }: NamedItem): string {
  return [title ?? id, ...Object.values(options ?? {})].join(', ');
}
