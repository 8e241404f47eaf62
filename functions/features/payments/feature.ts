import { Payments } from '../../../shared/payments/payments.ts';
import { STRIPE_SETTINGS } from '../../../shared/payments/settings.ts';
import type { Feature } from '../feature.ts';
import paths from './routes/*.ts?paths';

export const payments: Feature<Payments, typeof import('./routes/checkout.ts')> = {
  needs: ['sales'],
  settings: STRIPE_SETTINGS,
  start: (services) => new Payments(services, services.sales.orders, services.platform.backgroundMs),
  routes: { paths, load: (file) => import(`./routes/${file}.ts`) },
  jobs: {
    reconcilePayments: {
      priority: -2,
      run: async ({ payments }) => (await (await payments.stripe())?.reconcile()) ?? {},
    },
  },
  check: async (stores) => (await import('./stripe-checks.ts')).checkStripe(stores),
  eraseRows: {
    statement: `
      update breakwater.checkouts set options = '{}'
      where reservation_id in (select id from breakwater.reservations where shopper_id = $2)`,
  },
};
