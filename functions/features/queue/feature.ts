import { QUEUE_EVENTS } from '../../../shared/queue/events.ts';
import type { Queue } from '../../../shared/queue/queue.ts';
import { QUEUE_SETTINGS } from '../../../shared/queue/settings.ts';
import { mustPoll } from '../../scheduled/must-poll.ts';
import type { Services } from '../../services.ts';
import type { Feature } from '../feature.ts';
import paths from './routes/*.ts?paths';

const ANY_OPEN = `
  select from breakwater.queues join breakwater.sales sale on sale.id = sale_id
  where now() between starts_at and ends_at limit 1`;

type Files =
  typeof import('./routes/entries.ts') | typeof import('./routes/queue.ts') | typeof import('./routes/admin-queue.ts');

export const queue: Feature<Queue, Files, typeof QUEUE_EVENTS> = {
  needs: ['sales'],
  settings: QUEUE_SETTINGS,
  start: joinSales,
  async load(services) {
    const { createQueue } = await import('../../../shared/queue/queue.ts');
    return () => createQueue(services, services.sales, services.signer);
  },
  routes: { paths, load: (file) => import(`./routes/${file}.ts`) },
  events: QUEUE_EVENTS,
  jobs: { makeOffers: { priority: -1, run: makeOffers } },
  eraseRows: {
    records: 'select sale_id from breakwater.entries join breakwater.queues q on q.id = queue_id where shopper_id = $1',
    statement: 'select breakwater.erase_from_queues($1, $2)',
  },
  prune: (most) => `select breakwater.prune_queues(now() - interval '90 days', ${most})`,
};

/** None of this loads the queue for a shop that has none. */
function joinSales({ runtime, database, sales, load }: Services): undefined {
  const isOn = !runtime.settings.featuresOff.includes('queue');
  const { turnstileSiteKey, turnstileSecretKey } = runtime.settings.of(QUEUE_SETTINGS);
  sales.queue = {
    audit: async (saleId) => (await import('../../../shared/queue/audit.ts')).auditQueue(database, saleId),
    report: async (saleId) => (await import('../../../shared/queue/reports.ts')).reportSale(database, saleId),
    problemWith({ challenge }) {
      if (!isOn) return 'queue: nobody could enter it, since BREAKWATER_FEATURES_OFF has queue';
      if (challenge !== 'turnstile' || (turnstileSiteKey && turnstileSecretKey)) return undefined;
      return 'queue.challenge: "turnstile" needs the settings TURNSTILE_SITE_KEY and TURNSTILE_SECRET_KEY';
    },
  };
  if (!isOn) return;
  const signal = async (): Promise<void> => (await load('queue')).signal.dueIn();
  database.onNotice('breakwater: offers are due', () => runtime.defer('signalling makeOffers', signal()));
  sales.whileInDemand(async (sale) => {
    if (sale.queue?.progress.due) await (await load('queue')).offers.makeDue(sale.id);
  });
}

async function makeOffers({ queue, database }: Services, deadline = Infinity): Promise<object> {
  const made = await queue.offers.makeOnSchedule(deadline);
  return (await mustPoll(database, ANY_OPEN)) ? { ...made, dueInMs: 0 } : made;
}
