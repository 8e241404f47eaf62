import { pricesOf } from '../prices.ts';
import type { Row } from '../rows.ts';
import { DEFAULT_VARIANT, type DraftVariant, optionReader } from '../variants.ts';
import type { Format } from './format.ts';

// Shopify's word for none, and the ids of its taxonomy, which say nothing to a shopper.
const NO_CATEGORY = /^(?:Uncategorized|\d+|[a-z]{2}(?:-\d+)+|gid:.*)$/;

/** Rows share a handle. One has the product's fields, and each may add a variant, an image or both. */
export const shopify: Format = {
  name: 'shopify',
  signature: [
    ['handle', 'urlhandle'],
    ['urlhandle', 'variantprice', 'option1value', 'bodyhtml'],
  ],
  columns: {
    id: ['handle', 'urlhandle'],
    title: ['title'],
    description: ['bodyhtml', 'description'],
    status: ['status'],
    published: ['published', 'publishedononlinestore'],
    category: ['productcategory', 'standardizedproducttype', 'standardproducttype', 'category'],
    type: ['type', 'customproducttype', 'producttype'],
    brand: ['vendor', 'brand'],
    images: ['imagesrc', 'productimageurl'],
    imagePosition: ['imageposition'],
    variantImage: ['variantimage', 'variantimageurl'],
    currency: ['currency'],
    sku: ['variantsku', 'sku'],
    price: ['variantprice', 'price'],
    compareAtPrice: ['variantcompareatprice', 'compareatprice'],
    tracked: ['variantinventorytracker', 'inventorytracker'],
    stock: ['variantinventoryqty', 'inventoryquantity', 'stock'],
  },

  ownerOf: ({ id }) => ({ id }),

  draft(rows, currency, cells) {
    const optionsOf = optionReader(rows, cells);
    const variants = rows.filter(isVariant).map((row): DraftVariant => {
      // An export has a quantity of 0 for what nothing tracks.
      const stock = cells.headers.has('tracked') && !row.tracked ? undefined : cells.whole(row, 'stock');
      const variant = { row, ...pricesOf(row, currency, cells), stock };
      const options = optionsOf(row);
      // Shopify's way to say that a product has no options.
      const isOnlyOne = options.length === 1 && options[0]?.[1].toLowerCase() === 'default title';
      return isOnlyOne ? { ...variant, id: DEFAULT_VARIANT, options: [] } : { ...variant, options };
    });
    if (variants.length === 0) cells.fail(rows[0], 'price', 'No row of this product has a price.');
    const gallery = cells.sorted(rows, 'imagePosition').map((row) => row.images);
    return {
      title: cells.shared(rows, 'title'),
      description: cells.shared(rows, 'description'),
      status: cells.status(rows),
      category: cells.shared(rows, 'category')?.replace(NO_CATEGORY, '') || cells.shared(rows, 'type'),
      brand: cells.shared(rows, 'brand'),
      images: [...gallery, ...rows.map((row) => row.variantImage)].filter((url) => url !== undefined),
      variants,
    };
  },
};

function isVariant({ price, sku, options }: Row): boolean {
  return Boolean(price ?? sku ?? options?.some(([, , value]) => value));
}
