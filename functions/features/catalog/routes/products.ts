import * as z from 'zod';
import { normalizeCategory } from '../../../../shared/catalog/category-path.ts';
import type { CategoryNode } from '../../../../shared/catalog/category-tree.ts';
import { Product } from '../../../../shared/catalog/product-schema.ts';
import { andThen } from '../../../../shared/runtime/soon.ts';
import { catalogHeaders } from '../../../http/cached-reads.ts';
import { IdList, IdParams, PageQuery, pageOf } from '../../../http/fields.ts';
import { type Route, route } from '../../../http/route.ts';

export const tag = 'Products';

export const getProduct = {
  spec: {
    method: 'get',
    path: '/v1/products/{id}',
    summary: 'Read a product',
    description:
      '`Cache-Status` says which tier answered. Send `Cache-Control: no-cache` to see every acknowledged write.',
    access: 'public',
    limit: 'misses',
    params: IdParams,
    headers: z.object({ 'If-None-Match': z.string().optional(), 'Cache-Control': z.string().optional() }),
    replies: { 200: Product, 304: null },
    problems: { not_found: [404, 'The product is unknown or a draft.'] },
  },
} as const satisfies Route;

const ListQuery = PageQuery.extend({
  category: z.string().max(1000).optional().meta({ description: 'A path such as `Shoes > Trail`, with all under it.' }),
  ids: IdList.optional().meta({
    description: 'Up to 100 ids between commas. The reply keeps their order and leaves out the unknown.',
  }),
}).refine(({ ids, category, cursor }) => !ids || !(category || cursor), 'ids cannot go with category or cursor');

export const listProducts = route(
  {
    method: 'get',
    path: '/v1/products',
    summary: 'List active products',
    description: 'In order of id. A page of very large products may have fewer than `limit`.',
    access: 'public',
    limit: 'misses',
    query: ListQuery,
    replies: { 200: pageOf(Product) },
    problems: {
      bad_cursor: [400, 'The cursor is not one that this list gave out. Start from the first page.'],
      too_large: [400, 'These products are over 5 MB together. Ask for fewer.'],
    },
  },
  ({ readOptions, services, query, send, refuse }) => {
    const { batches, listing } = services.catalog;
    const { ids, cursor = '', limit, category } = query;
    const reading = ids
      ? batches.list(ids, readOptions)
      : listing.page(category ? normalizeCategory(category) : '', cursor, limit, readOptions);
    return andThen(reading, (listed) =>
      listed.outcome === 'listed'
        ? send(200, listed.body, catalogHeaders(services.runtime.settings, listed.tier))
        : refuse(listed.outcome),
    );
  },
);

const Category = z.object({
  name: z.string(),
  path: z.string(),
  count: z.int().meta({ description: 'Active products in this category and under it.' }),
  children: z.array(z.looseObject({})).meta({ description: 'Categories, in the same form.' }),
}) as unknown as z.ZodType<CategoryNode>;

export const listCategories = route(
  {
    method: 'get',
    path: '/v1/categories',
    summary: 'The category tree',
    description:
      'Up to about 12,000 categories are one page. A category whose children go on in the next page is there again.',
    query: z.object({ cursor: z.string().max(1000).optional() }),
    access: 'public',
    limit: 'misses',
    replies: { 200: pageOf(Category) },
  },
  ({ readOptions, services, query, send }) =>
    andThen(services.catalog.categories.pageWith(query.cursor ?? '', readOptions), ({ value, tier }) =>
      send(200, value.body, catalogHeaders(services.runtime.settings, tier)),
    ),
);
