import { Statistics, StatisticsQuery } from '../../../../shared/storefront/order-statistics.ts';
import { route } from '../../../http/route.ts';
import { cachedHeaders } from '../fields.ts';

export const tag = 'Order statistics';

export const read = route(
  {
    method: 'get',
    path: '/v1/order-statistics',
    summary: "Sum up the shopper's orders",
    description: 'Oldest first, for the periods that overlap the range. Amounts are in minor units, less refunds.',
    access: 'shopper',
    query: StatisticsQuery,
    replies: { 200: Statistics },
  },
  async ({ readOptions, services, caller, query, json }) => {
    const [statistics, tier] = await services.storefront.orderStatistics.read(caller.shopperId, query, readOptions);
    return json(200, statistics, cachedHeaders(caller, tier));
  },
);
