import { ignoreOutage } from '../../../shared/runtime/fault.ts';
import { SALE_EVENTS } from '../../../shared/sales/events.ts';
import type { Sales } from '../../../shared/sales/sales.ts';
import { polledHeaders } from '../../http/cached-reads.ts';
import type { Services } from '../../services.ts';
import type { Feature, Gauge } from '../feature.ts';
import paths from './routes/*.ts?paths';

type Files =
  | typeof import('./routes/sales.ts')
  | typeof import('./routes/admin-sales.ts')
  | typeof import('./routes/sale-reports.ts')
  | typeof import('./routes/reservations.ts')
  | typeof import('./routes/orders.ts')
  | typeof import('./routes/sale-orders.ts')
  | typeof import('./routes/payments.ts')
  | typeof import('./routes/own-checkout.ts');

export const sales: Feature<Sales, Files, typeof SALE_EVENTS> = {
  async load({ runtime, redis, database }) {
    const { createSales } = await import('../../../shared/sales/sales.ts');
    return () => createSales({ runtime, redis, database });
  },
  routes: { paths, load: (file) => import(`./routes/${file}.ts`) },
  fromMemory: {
    '/v1/sales/'(id, { sales }) {
      // It is not there until a route has loaded it.
      const shown = sales?.public.peekStatus(id);
      return shown && { status: 200, headers: polledHeaders(shown.tier), body: shown.json };
    },
  },
  events: SALE_EVENTS,
  jobs: { expireHolds: { priority: -1, run: ({ sales }) => sales.expireHolds() } },
  async toWarm({ sales }) {
    const keys = (await sales.productsToWarm()).map((key) => ({ cache: 'catalog.products', key }));
    return { keys, dueInMs: await sales.warmingDueInMs() };
  },
  gauges,
  trials: { sales: async (stores) => (await import('./trial.ts')).trySales(stores) },
  eraseRows: {
    records: 'select sale_id from breakwater.reservations where shopper_id = $1',
    statement: 'select breakwater.erase_from_sales($1, $2, $3)',
  },
};

async function gauges({ load }: Services): Promise<Gauge[]> {
  const open = await (await load('sales')).lists.open().catch(ignoreOutage);
  return (open ?? []).flatMap(({ id, available, held, sold, queue }) =>
    Object.entries({ available, held, sold, waiting: queue?.waiting, offers: queue?.progress.offers }).map(
      ([name, value]): Gauge => [`sale_${name}{sale=${JSON.stringify(id)}}`, value],
    ),
  );
}
