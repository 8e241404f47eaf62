import * as z from 'zod';
import { Id } from '../../../../shared/runtime/fields.ts';
import { Like, MAX_LIKES_PER_SHOPPER } from '../../../../shared/storefront/likes/likes.ts';
import { IdList, NumberedPage, pageOf } from '../../../http/fields.ts';
import { route } from '../../../http/route.ts';
import { publicCaching, UNKNOWN_PRODUCT } from '../fields.ts';

export const tag = 'Likes';

const changing = {
  path: '/v1/likes/{productId}',
  access: 'shopper',
  session: 'in script',
  params: z.object({ productId: Id }),
  replies: { 200: z.object({ productId: Id, liked: z.boolean(), count: z.int() }) },
} as const;

export const like = route(
  {
    ...changing,
    method: 'put',
    summary: 'Like a product',
    problems: { ...UNKNOWN_PRODUCT, too_many_likes: [409, `A shopper has ${MAX_LIKES_PER_SHOPPER} likes at most.`] },
  },
  async ({ services, shopper, readOptions, params: { productId }, refuse }) => {
    if (!(await services.catalog.products.get(productId, readOptions))) return refuse('unknown_product');
    const count = await services.storefront.likes.like(shopper, productId);
    return count === 'too_many_likes' ? refuse(count) : { productId, liked: true, count };
  },
);

export const unlike = route(
  { ...changing, method: 'delete', summary: 'Take a like back' },
  async ({ services, shopper, params: { productId } }) => {
    const count = await services.storefront.likes.unlike(shopper, productId);
    return { productId, liked: false, count };
  },
);

export const list = route(
  {
    method: 'get',
    path: '/v1/likes',
    summary: "List the shopper's likes",
    description: 'Newest first. With `ids`: those of the products that the shopper likes, in that order.',
    access: 'shopper',
    session: 'in script',
    query: NumberedPage.extend({ ids: IdList.optional() }),
    replies: { 200: pageOf(Like) },
  },
  ({ services: { storefront }, shopper, query: { ids, limit, cursor } }) =>
    ids ? storefront.likes.among(shopper, ids) : storefront.likes.page(shopper, limit, cursor),
);

export const counts = route(
  {
    method: 'get',
    path: '/v1/like-counts',
    summary: 'Count the likes of many products',
    description: 'In the order of `ids`. An unknown product has 0.',
    access: 'public',
    query: z.object({ ids: IdList }),
    replies: { 200: pageOf(z.object({ productId: Id, count: z.int() })) },
  },
  async ({ services, caller, query, json }) => {
    const items = await services.storefront.likes.counts(query.ids);
    return json(200, { items, nextCursor: null }, publicCaching(caller));
  },
);
