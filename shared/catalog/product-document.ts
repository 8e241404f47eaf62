import type { Codec } from '../cache/options.ts';
import type { Product } from './product-schema.ts';

/** A product as it is sent, so that serving it takes no parsing and no hashing. */
export interface ProductDocument {
  etag: string;
  /** The JSON of a `Product`. */
  body: string;
}

type Variant = Product['variants'][number];

/** A variant that was written in SQL may have only an id and a price. */
export type ProductRow = Omit<Product, 'variants'> & {
  etag: string;
  variants: (Pick<Variant, 'id' | 'price'> & Partial<Variant>)[];
};

/** Of `breakwater.products as product`, in the order in which a product's fields are sent. */
export const PRODUCT_COLUMNS = `id, title, description, status, category, brand, images, currency, variants, attributes,
  version, breakwater.etag(product) as etag`;

export function toDocument({ etag, ...row }: ProductRow): ProductDocument {
  const variants = row.variants.map(({ id, sku = null, options = {}, price, stock = null, ...optional }) => ({
    id,
    sku,
    options,
    price,
    compareAtPrice: optional.compareAtPrice ?? undefined,
    stock,
    attributes: optional.attributes ?? undefined,
  }));
  const product: Product = { ...row, variants, attributes: row.attributes ?? undefined };
  return { etag, body: JSON.stringify(product) };
}

export const DOCUMENT_CODEC: Codec<ProductDocument> = {
  encode: ({ etag, body }) => etag + body,
  decode(text) {
    const start = text.indexOf('{');
    return { etag: text.slice(0, start), body: text.slice(start) };
  },
  weight: 1,
};

// Lambda cannot send a reply of more than 6 MB.
export const MAX_LIST_BYTES = 5_000_000;

/** Of rows with `id` and `size_kb`: whether those before a row leave room in a reply, and so it is worth reading. */
export const MAY_FIT = `sum(size_kb) over (order by id rows unbounded preceding) - size_kb < ${MAX_LIST_BYTES / 1000}`;

/** How many of the documents, from the first on, fit in one reply. */
export function countFitting(documents: (ProductDocument | undefined)[]): number {
  const bodies = documents.map((document) => document?.body ?? '');
  if (bodies.reduce((length, body) => length + body.length, 0) * 3 <= MAX_LIST_BYTES) return bodies.length;
  let bytes = 0;
  const over = bodies.findIndex((body) => {
    bytes += new TextEncoder().encode(JSON.stringify(body)).length;
    return bytes > MAX_LIST_BYTES;
  });
  return over < 0 ? bodies.length : Math.max(1, over);
}

export function listBody(documents: ProductDocument[], nextCursor: string | null): string {
  return `{"items":[${documents.map(({ body }) => body).join(',')}],"nextCursor":${JSON.stringify(nextCursor)}}`;
}
