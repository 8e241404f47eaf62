import * as z from 'zod';
import { fitsBytes } from './text.ts';

export const MAX_JSON_DEPTH = 32;

/** Any JSON that a shop stores for itself. It passes through untouched, whatever its keys are called. */
export function jsonValue(maxKilobytes: number): z.ZodType<unknown> {
  const limits = `${maxKilobytes} KB and ${MAX_JSON_DEPTH} levels at most`;
  const fits = (value: unknown): boolean =>
    isStorable(value, MAX_JSON_DEPTH) && fitsBytes(JSON.stringify(value), maxKilobytes * 1024);
  return z
    .unknown()
    .refine(fits, `must be JSON of ${limits}, with finite numbers`)
    .meta({ description: `Any JSON, of ${limits}.` });
}

function isStorable(value: unknown, levelsLeft: number): boolean {
  if (typeof value === 'number') return Number.isFinite(value);
  if (typeof value !== 'object' || value === null) return value !== undefined;
  return levelsLeft > 0 && Object.values(value).every((inner) => isStorable(inner, levelsLeft - 1));
}
