import * as z from 'zod';
import { Name } from '../../../../shared/runtime/fields.ts';
import { auditSale } from '../../../../shared/sales/audit.ts';
import { Order } from '../../../../shared/sales/order-schema.ts';
import { Reservation } from '../../../../shared/sales/reservation-schema.ts';
import { readSale, searchSales } from '../../../../shared/sales/sale-records.ts';
import { SaleReport } from '../../../../shared/sales/sale-report.ts';
import { Audit, Movement, Sale, SaleState } from '../../../../shared/sales/sale-schema.ts';
import { latestOfShopper } from '../../../../shared/sales/shopper-history.ts';
import { IdParams, NumberedPage, PageQuery, pageOf } from '../../../http/fields.ts';
import { route } from '../../../http/route.ts';
import { NO_SALE, SalePage } from '../sale-terms.ts';

export const tag = 'Sales';
const report = { method: 'get', access: 'admin' } as const;
const onOneSale = { ...report, params: IdParams, problems: NO_SALE } as const;

export const list = route(
  {
    ...report,
    path: '/v1/admin/sales',
    summary: 'List or search all sales, with their counts',
    description: 'The latest start first, or with `state=upcoming` the soonest. Rehearsals are left out.',
    query: SalePage.extend({
      state: z
        .string()
        .transform((states) => states.split(','))
        .pipe(z.array(SaleState))
        .optional()
        .meta({ description: 'Any of `upcoming`, `open`, `paused` and `ended`, with commas between.' }),
      q: z
        .string()
        .trim()
        .regex(/^[^\0]{0,255}$/, 'must be text of 255 characters at most')
        .optional()
        .meta({ description: 'Text in the id or the title, in any case.' }),
    }),
    replies: { 200: pageOf(Sale) },
  },
  ({ services, query }) => searchSales(services.database, query),
);

export const read = route(
  { ...onOneSale, path: '/v1/admin/sales/{id}', summary: 'A sale, from the database', replies: { 200: Sale } },
  ({ services, params }) => readSale(services.database, params.id),
);

export const audit = route(
  {
    ...onOneSale,
    path: '/v1/admin/sales/{id}/audit',
    summary: 'Recount a sale from its rows',
    description: '`ok` is false if reservations, orders, refunds, the ledger and the counters do not all agree.',
    replies: { 200: Audit },
  },
  async ({ services, params }) => auditSale(services.database, params.id, await services.sales.queue?.audit(params.id)),
);

export const results = route(
  {
    ...onOneSale,
    path: '/v1/admin/sales/{id}/report',
    summary: "A sale's funnel, revenue, demand and timeline",
    replies: { 200: SaleReport },
  },
  ({ services, params }) => services.sales.queue?.report(params.id),
);

export const ledger = route(
  {
    ...onOneSale,
    path: '/v1/admin/sales/{id}/ledger',
    summary: "Every movement of a sale's units, oldest first",
    query: NumberedPage,
    replies: { 200: pageOf(Movement) },
  },
  ({ services, params, query }) => services.sales.admin.ledger(params.id, query),
);

export const shopper = route(
  {
    ...report,
    path: '/v1/admin/shoppers/{shopperId}',
    summary: "A shopper's latest reservations and orders",
    description: 'The cursors go on at `/v1/reservations?shopperId=` and `/v1/orders?shopperId=`.',
    staff: 'support',
    params: z.object({ shopperId: Name }),
    query: PageQuery.pick({ limit: true }),
    replies: { 200: z.object({ reservations: pageOf(Reservation), orders: pageOf(Order) }) },
  },
  ({ services, params, query }) => latestOfShopper(services.database, params.shopperId, query.limit),
);
