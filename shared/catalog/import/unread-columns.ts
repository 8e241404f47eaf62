import { quote } from './findings.ts';
import { headerKey, type Layout } from './layout.ts';
import type { Field } from './rows.ts';
import { guessField } from './suggest-columns.ts';

const MAX_LISTED = 200;
const PRICE =
  /^(?:sale|special|offer|promo|reduced|final|discount).*(?:price|date|start|end)|^(?:discount|onsale$|surcharge)/;
const VISIBILITY =
  /^(?:status|published|visible|visibility|hidden|hide|draft|archived|deleted|disabled|discontinued|enabled|active|inactive|online|private|available)$/;
const SUBJECT = /^(?:is|product|variant|item|post)/;
const DECISIVE_FIELDS: unknown[] = ['salePrice', 'saleStarts', 'saleEnds', 'published', 'visibility'] satisfies Field[];

// Each field that a product can do without, and the columns that can give it.
const OPTIONAL: Record<string, Field[]> = {
  description: ['description', 'shortDescription'],
  status: ['status', 'published', 'visibility', 'hidden'],
  category: ['category', 'fallbackCategory'],
  brand: ['brand'],
  images: ['images'],
  sku: ['sku'],
  stock: ['stock', 'inStock'],
};

export const UNREAD_BUT_DECISIVE =
  'This column may decide a price or who sees a product, and is not understood. ' +
  'Say what it holds with the option "columns", or name it in the option "ignore".';

/** Whether it would be a guess to leave out a column of this name. */
export function isDecisive(header: string): boolean {
  const key = headerKey(header).replace(SUBJECT, '');
  return PRICE.test(key) || VISIBILITY.test(key) || DECISIVE_FIELDS.includes(guessField(header));
}

/** What the file lacks, and what it has that is not imported. */
export function layoutWarnings(layout: Layout): string[] {
  if (layout.headers.length === 0) return [];
  const { name } = layout.format;
  const gives = (field: Field): boolean => layout.has(field);
  const absent = Object.keys(OPTIONAL).filter(
    (key) => !OPTIONAL[key]?.some(gives) && !(key === 'category' && name === 'shopify' && gives('type')),
  );
  const unused = layout.unusedHeaders();
  const more = unused.length > MAX_LISTED ? ` and ${unused.length - MAX_LISTED} more` : '';
  return [
    absent.length > 0 &&
      `The file has no column for ${absent.join(', ')}. Products that it replaces lose what they had there.`,
    unused.length > 0 && `These columns are not imported: ${unused.slice(0, MAX_LISTED).map(quote).join(', ')}${more}.`,
  ].filter((message) => message !== false);
}
