import * as z from 'zod';
import { Currency, Id, MinorUnits } from '../runtime/fields.ts';
import { jsonValue } from '../runtime/json-value.ts';
import { fitsBytes } from '../runtime/text.ts';
import { normalizeCategory } from './category-path.ts';

// Leaves room under the table's own limit, which measures PostgreSQL's wider spelling of the same JSON.
const MAX_PRODUCT_BYTES = 512 * 1024;

const Options = z.preprocess(
  (options, context) => {
    // A record would drop it without a word.
    if (Object.hasOwn(options ?? {}, '__proto__')) context.addIssue('cannot have one named __proto__');
    return options;
  },
  z
    .record(z.string().min(1).max(255), z.string().max(255))
    .refine((options) => Object.keys(options).length <= 20, 'must have 20 options at most'),
);

const Variant = z.strictObject({
  id: Id,
  sku: z.string().max(255).nullable().default(null),
  options: Options.default({}),
  price: MinorUnits,
  compareAtPrice: MinorUnits.nullish().meta({ description: 'A former or list price, in minor units. Only shown.' }),
  stock: z.int().min(-1e9).max(1e9).nullable().default(null).meta({ description: 'Only shown. Null: not tracked.' }),
  attributes: jsonValue(64).optional(),
});

const Category = z
  .string()
  .transform((path) => normalizeCategory(path) || null)
  .refine((path) => path === null || path.length <= 500, 'must have 500 characters at most')
  .refine((path) => path === null || path.split('>').length <= 10, 'must have 10 levels at most')
  .meta({ example: 'Shoes > Trail' });

const fields = {
  title: z.string().min(1).max(500),
  description: z.string().default(''),
  status: z.enum(['active', 'draft']).default('active'),
  category: Category.nullable().default(null),
  brand: z.string().max(255).nullable().default(null),
  images: z.array(z.string().max(2048)).max(250).default([]),
  currency: Currency,
  variants: z
    .array(Variant)
    .max(2048)
    .refine((variants) => new Set(variants.map(({ id }) => id)).size === variants.length, 'must have distinct ids'),
  attributes: jsonValue(256).optional(),
};

/** A product that was read can be written back as it is: `id` and `version` are accepted, and not stored. */
export const ProductInput = z
  .strictObject({ ...fields, id: Id.optional(), version: z.int32().optional() })
  .refine(
    (product) => fitsBytes(JSON.stringify(product), MAX_PRODUCT_BYTES),
    'A product must be 512 KB of JSON at most.',
  )
  .meta({ id: 'ProductInput' });

export type ProductInput = z.output<typeof ProductInput>;
export type ImportedProduct = ProductInput & { id: string };

export const Product = z.object({ id: Id, ...fields, version: z.int() }).meta({ id: 'Product' });

export type Product = z.output<typeof Product>;
