import * as z from 'zod';
import { Id, Instant } from '../../../../shared/runtime/fields.ts';
import {
  MAX_VISITS_PER_CALL,
  Visit,
  VisitorCount,
  VisitorQuery,
} from '../../../../shared/storefront/visitors/visitors.ts';
import { route } from '../../../http/route.ts';
import { UNKNOWN_PRODUCT } from '../fields.ts';

export const tag = 'Visitors';
const OUT_OF_RANGE = 'A day is in the future, or older than the days kept.';

export const record = route(
  {
    method: 'post',
    path: '/v1/visits',
    summary: 'Record a visit',
    access: 'public',
    body: Visit,
    replies: { 204: null },
    problems: UNKNOWN_PRODUCT,
  },
  async ({ readOptions, services, body, send, refuse }) => {
    const { catalog, storefront } = services;
    if (body.productId && !(await catalog.products.get(body.productId, readOptions))) {
      return refuse('unknown_product');
    }
    await storefront.visitors.record([body]);
    return send(204, null);
  },
);

export const recordMany = route(
  {
    method: 'post',
    path: '/v1/visits/batch',
    summary: 'Record many visits, as from a log',
    description: 'A visit to an unknown product counts for the site only, and the reply names the product.',
    access: 'server',
    body: z.strictObject({ visits: z.array(Visit.extend({ at: Instant.optional() })).max(MAX_VISITS_PER_CALL) }),
    maxBodyBytes: 2 ** 20,
    replies: { 200: z.object({ unknownProductIds: z.array(Id) }) },
    problems: { day_out_of_range: [422, OUT_OF_RANGE] },
  },
  async ({ services: { catalog, storefront }, body, refuse }) => {
    const ids = [...new Set(body.visits.flatMap(({ productId }) => productId ?? []))];
    const known = await catalog.batches.existing(ids);
    const visits = body.visits.map((visit) =>
      known.has(visit.productId ?? '') ? visit : { ...visit, productId: undefined },
    );
    const recorded = await storefront.visitors.record(visits);
    if (recorded.outcome !== 'done') return refuse(recorded.outcome, recorded.detail);
    return { unknownProductIds: ids.filter((id) => !known.has(id)) };
  },
);

export const count = route(
  {
    method: 'get',
    path: '/v1/visitors',
    summary: 'Count distinct visitors',
    description:
      'An estimate, with a standard error of 0.81%. Both ends count. `to` defaults to today, and `from` to `to`.',
    access: 'server',
    query: VisitorQuery,
    replies: { 200: VisitorCount },
    problems: { day_out_of_range: [422, OUT_OF_RANGE] },
  },
  async ({ services, query, refuse }) => {
    const counted = await services.storefront.visitors.count(query);
    return counted.outcome === 'done' ? counted.count : refuse(counted.outcome, counted.detail);
  },
);
