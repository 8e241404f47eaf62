import * as z from 'zod';
import { Order, OrderEvent } from '../../../../shared/sales/order-schema.ts';
import { IdParams, NumberedPage, pageOf } from '../../../http/fields.ts';
import { route } from '../../../http/route.ts';
import { WhoseList, whoseList } from '../sale-terms.ts';
import { NO_ORDER } from './payments.ts';

export const tag = 'Orders';
const reading = { method: 'get', access: 'shopper or server', staff: 'support' } as const;

export const list = route(
  {
    ...reading,
    path: '/v1/orders',
    summary: "List a shopper's orders, newest first",
    query: NumberedPage.extend(WhoseList),
    replies: { 200: pageOf(Order) },
  },
  ({ services, caller, query }) => services.sales.orders.ofShopper(whoseList(caller, query), query),
);

export const read = route(
  {
    ...reading,
    path: '/v1/orders/{id}',
    summary: 'An order',
    params: IdParams,
    replies: { 200: Order },
    problems: NO_ORDER,
  },
  ({ services, caller: { shopperId }, params: { id } }) => services.sales.orders.read({ id, shopperId }),
);

export const events = route(
  {
    ...reading,
    path: '/v1/order-events',
    summary: 'The feed of new orders and refunds',
    description: 'Keep `nextCursor` and poll with it: no event is ever skipped. It is never null.',
    access: 'server',
    query: NumberedPage,
    replies: { 200: z.object({ items: z.array(OrderEvent), nextCursor: z.string() }) },
  },
  ({ services, query }) => services.sales.orders.events(query),
);
