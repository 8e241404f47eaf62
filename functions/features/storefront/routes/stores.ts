import * as z from 'zod';
import { Id, Name } from '../../../../shared/runtime/fields.ts';
import { jsonValue } from '../../../../shared/runtime/json-value.ts';
import { MAX_LATITUDE, MAX_RADIUS_METERS } from '../../../../shared/storefront/stores/geo-index.ts';
import { MAX_STORES } from '../../../../shared/storefront/stores/nearby-stores.ts';
import { IdParams, PageQuery, pageOf } from '../../../http/fields.ts';
import { route } from '../../../http/route.ts';
import { cachedHeaders } from '../fields.ts';

export const tag = 'Stores';
const BEYOND_THE_GRID = `must be from -${MAX_LATITUDE} to ${MAX_LATITUDE}, which is as far as Redis can index`;

const Longitude = z.number().min(-180).max(180);
const Latitude = z.number().min(-MAX_LATITUDE, BEYOND_THE_GRID).max(MAX_LATITUDE, BEYOND_THE_GRID);

const fields = { name: Name, longitude: Longitude, latitude: Latitude, details: jsonValue(16).default(null) };
const Store = z.object({ id: Id, ...fields }).meta({ id: 'Store' });

/** Plain coercion would read an empty parameter as 0, which is a place. */
function inQuery(number: z.ZodNumber): z.ZodType<number> {
  return z.preprocess((text) => (typeof text === 'string' && text.trim() !== '' ? Number(text) : text), number);
}

export const search = route(
  {
    method: 'get',
    path: '/v1/stores',
    summary: 'Find the stores around a point',
    description: 'Nearest first.',
    access: 'public',
    query: z.object({
      longitude: inQuery(Longitude),
      latitude: inQuery(Latitude),
      radiusMeters: inQuery(z.number().min(1).max(MAX_RADIUS_METERS)).default(50_000),
      limit: PageQuery.shape.limit,
    }),
    replies: { 200: pageOf(z.object({ ...Store.shape, distanceMeters: z.int() })) },
  },
  async ({ readOptions, services, caller, query, json }) => {
    const { items, tier } = await services.storefront.nearbyStores.search(query, query.limit, readOptions);
    return json(200, { items, nextCursor: null }, cachedHeaders(caller, tier));
  },
);

export const read = route(
  {
    method: 'get',
    path: '/v1/stores/{id}',
    summary: 'Read a store',
    access: 'public',
    limit: 'misses',
    params: IdParams,
    replies: { 200: Store },
    problems: { not_found: [404, 'There is no such store.'] },
  },
  async ({ readOptions, services, caller, params, json, refuse }) => {
    const { value, tier } = await services.storefront.nearbyStores.find(params.id, readOptions);
    return value === undefined ? refuse('not_found') : json(200, value, cachedHeaders(caller, tier));
  },
);

export const list = route(
  {
    method: 'get',
    path: '/v1/admin/stores',
    summary: 'List all stores',
    access: 'admin',
    query: PageQuery.extend({ cursor: Id.optional() }),
    replies: { 200: pageOf(Store) },
  },
  ({ services, query }) => services.storefront.nearbyStores.list(query),
);

const one = { path: '/v1/admin/stores/{id}', access: 'admin', params: IdParams } as const;

export const save = route(
  {
    ...one,
    method: 'put',
    summary: 'Create or replace a store',
    description: "All of a store is public, `details` too. The path's id counts, not the body's.",
    body: z.strictObject({ ...fields, id: Id.optional() }),
    replies: { 200: Store, 201: Store },
    problems: { too_many_stores: [409, `A shop has ${MAX_STORES} stores at most.`] },
  },
  async ({ services, params, body, json, refuse }) => {
    const store = { ...body, id: params.id };
    const outcome = await services.storefront.nearbyStores.save(store);
    return outcome === 'too_many_stores' ? refuse(outcome) : json(outcome === 'created' ? 201 : 200, store);
  },
);

export const remove = route(
  { ...one, method: 'delete', summary: 'Delete a store', replies: { 204: null } },
  ({ services, params }) => services.storefront.nearbyStores.delete(params.id),
);
