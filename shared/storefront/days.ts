import * as z from 'zod';

const DAY_MS = 86_400_000;

export const Day = z.iso.date('must be a day such as 2027-03-01');

export const DayRange = z
  .object({ from: Day.optional(), to: Day.optional() })
  .refine(({ from, to }) => !from || !to || from <= to, '"from" must not be after "to"');

/** Gives the function that tells on which of the zone's days a moment falls. */
export function daysIn(timeZone: string): (timeMs: number) => string {
  // The first formatter adds milliseconds to a cold start.
  if (timeZone === 'UTC') return utcDayOf;
  const formatter = new Intl.DateTimeFormat('en-US', { timeZone, year: 'numeric', month: '2-digit', day: '2-digit' });
  return (timeMs) => {
    const [month, day, year] = formatter.format(timeMs).split('/');
    return `${year?.padStart(4, '0')}-${month}-${day}`;
  };
}

export function addDays(day: string, count: number): string {
  return utcDayOf(Date.parse(day) + count * DAY_MS);
}

export function daysBetween(earlier: string, later: string): number {
  return (Date.parse(later) - Date.parse(earlier)) / DAY_MS;
}

function utcDayOf(timeMs: number): string {
  return new Date(timeMs).toISOString().slice(0, 10);
}
