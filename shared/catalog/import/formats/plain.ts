import { idFrom } from '../codes.ts';
import { pricesOf } from '../prices.ts';
import { optionReader } from '../variants.ts';
import { type Format, urlsOf } from './format.ts';

/** Every row is a variant. Rows share an id, and in a file without ids each SKU is a product. */
export const plain: Format = {
  name: 'plain',
  signature: [],
  columns: {
    id: ['productid', 'id', 'handle'],
    title: ['title', 'name', 'productname', 'producttitle'],
    description: ['description'],
    status: ['status', 'productstatus'],
    published: ['published', 'active', 'enabled'],
    visibility: ['visible', 'visibility'],
    hidden: ['hidden'],
    category: ['category'],
    brand: ['brand', 'vendor'],
    images: ['images', 'image', 'imageurl'],
    currency: ['currency'],
    variantId: ['variantid'],
    sku: ['sku'],
    price: ['price'],
    compareAtPrice: ['compareatprice'],
    salePrice: ['saleprice'],
    saleStarts: ['salestarts'],
    saleEnds: ['saleends'],
    stock: ['stock', 'quantity', 'qty', 'inventory'],
    inStock: ['instock'],
  },
  optionColumns: ['Color', 'Colour', 'Size', 'Material', 'Style', 'Variant'],

  ownerOf: (row, cells) => ({ id: cells.headers.has('id') ? row.id : idFrom(row.sku) }),

  draft(rows, currency, cells) {
    const optionsOf = optionReader(rows, cells);
    return {
      title: cells.shared(rows, 'title'),
      description: cells.shared(rows, 'description'),
      status: cells.status(rows),
      category: cells.shared(rows, 'category'),
      brand: cells.shared(rows, 'brand'),
      images: rows.flatMap((row) => urlsOf(row.images)),
      variants: rows.map((row) => ({
        row,
        id: row.variantId,
        options: optionsOf(row),
        ...pricesOf(row, currency, cells),
        stock: cells.stock(row),
      })),
    };
  },
};
