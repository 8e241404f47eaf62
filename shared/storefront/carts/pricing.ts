import { LRUCache } from 'lru-cache';
import { type ReadOptions, type Tier, worstTier } from '../../cache/cache.ts';
import type { ProductBatches } from '../../catalog/product-batches.ts';
import type { ProductDocument } from '../../catalog/product-document.ts';
import type { Product } from '../../catalog/product-schema.ts';
import type { Cart, Line } from './cart-schema.ts';

type PricedLine = Cart['lines'][number];

export interface PricedCart {
  cart: Cart;
  /** The worst tier that a price came from. */
  tier: Tier;
}

const MAX_PRODUCTS_LENGTH = 10_000_000;

// A document never changes: an edit brings a new one.
const parsed = new LRUCache<ProductDocument, Product>({
  maxSize: 1_000_000,
  sizeCalculation: (_product, { body }) => body.length,
  memoMethod: ({ body }) => JSON.parse(body),
});

export async function isInCatalog(products: ProductBatches, line: Line, options?: ReadOptions): Promise<boolean> {
  const [read] = await products.read([line.productId], MAX_PRODUCTS_LENGTH, options);
  return priceLine(line, parse(read?.value)).state === 'available';
}

/** A line that is not available stays, and adds to no total. */
export async function priceLines(products: ProductBatches, lines: Line[], options?: ReadOptions): Promise<PricedCart> {
  const ids = [...new Set(lines.map(({ productId }) => productId))];
  const reads = await products.read(ids, MAX_PRODUCTS_LENGTH, options);
  const byId = new Map(reads.map(({ value }, index) => [ids[index], parse(value)]));

  const sums = new Map<string, number>();
  const priced = lines.map((line): PricedLine => {
    if (!byId.has(line.productId)) return { ...line, state: 'too_large' };
    const offer = priceLine(line, byId.get(line.productId));
    if (offer.state !== 'available') return offer;
    const sum = (sums.get(offer.currency) ?? 0) + offer.total;
    if (!Number.isSafeInteger(sum)) return { ...line, state: 'too_large' };
    sums.set(offer.currency, sum);
    return offer;
  });
  const totals = Array.from(sums, ([currency, total]) => ({ currency, total }));
  return { cart: { lines: priced, totals }, tier: worstTier(reads) };
}

function priceLine(line: Line, product: Product | undefined): PricedLine {
  const { productId, variantId, quantity } = line;
  const variant = product?.variants.find(({ id }) => id === variantId);
  if (product === undefined || variant === undefined) return { ...line, state: 'gone' };
  const { title, images, currency } = product;
  const { sku, options, price } = variant;
  const image = images[0] ?? null;
  const compareAtPrice = variant.compareAtPrice ?? undefined;
  const offer = { title, sku, options, image, price, compareAtPrice, total: price * quantity, currency };
  return { productId, variantId, quantity, state: 'available', ...offer };
}

function parse(document: ProductDocument | undefined): Product | undefined {
  return document && parsed.memo(document);
}
