import { SaleStatus, SaleSummary } from '../../shared/sales/sale-schema.ts';
import { CACHE_STATUS, POLLED } from '../http/cached-reads.ts';
import { IdParams, pageOf } from '../http/fields.ts';
import type { HeaderFields } from '../http/reply.ts';
import { type Route, route } from '../http/route.ts';
import { NO_SALE, SalePage } from './sale-terms.ts';

const tag = 'Sales';

function headersOf(tier: keyof typeof CACHE_STATUS): HeaderFields {
  const caching = tier === 'stale' ? { 'Cache-Control': 'no-cache' } : POLLED;
  return { 'Content-Type': 'application/json', ...caching, 'Cache-Status': CACHE_STATUS[tier] };
}

const list = route(
  {
    method: 'get',
    path: '/v1/sales',
    tag,
    summary: 'List the visible sales',
    description: 'The latest start first, without their items, from a copy at most a second old.',
    access: 'public',
    limit: 'misses',
    query: SalePage,
    replies: { 200: pageOf(SaleSummary) },
  },
  async ({ readOptions, services, query, send }) => {
    const { json = null, tier } = await services.sales.public.list(query, readOptions.meter);
    return send(200, json, headersOf(tier));
  },
);

const status = route(
  {
    method: 'get',
    path: '/v1/sales/{id}',
    tag,
    summary: "A sale's state and counts",
    description: 'Made to be polled by a crowd. Counts are at most a second old; `state` switches on time.',
    access: 'public',
    limit: 'misses',
    params: IdParams,
    replies: { 200: SaleStatus },
    problems: NO_SALE,
  },
  async ({ readOptions, services, params, send, refuse }) => {
    const { json, tier } = await services.sales.public.status(params.id, readOptions.meter);
    return json === undefined ? refuse('not_found') : send(200, json, headersOf(tier));
  },
);

export const saleRoutes: Route[] = [list, status];
