/** Reads "19.99" or "19,99" as 1999, with no floating point on the way. Undefined if it has too many decimals. */
export function parseAmount(text: string, decimals: number): number | undefined {
  const [, whole, mark, fraction = ''] = /^(\d{1,13})(?:([.,])(\d+))?$/.exec(text) ?? [];
  // "1,500" is one and a half to some, and fifteen hundred to others.
  const isAmbiguous = mark === ',' && fraction.length === 3;
  if (whole === undefined || fraction.length > decimals || isAmbiguous) return undefined;
  return Number(whole + fraction.padEnd(decimals, '0'));
}

export function formatAmount(minorUnits: number, decimals: number): string {
  return (minorUnits / 10 ** decimals).toFixed(decimals);
}

/** An instant as a `datetime-local` input holds it: on the browser's clock, to the minute. */
export function toLocalTime(instant: string | number): string {
  const time = new Date(instant);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}
