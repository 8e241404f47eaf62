import { type Delivery, Dispatcher } from '../../../shared/webhooks/dispatcher.ts';
import { WEBHOOK_SETTINGS } from '../../../shared/webhooks/settings.ts';
import { mustPoll } from '../../scheduled/must-poll.ts';
import type { Services } from '../../services.ts';
import type { Feature } from '../feature.ts';
import paths from './routes/*.ts?paths';

const ANY_ENABLED = 'select from breakwater.webhooks where disabled_reason is null limit 1';

export const webhooks: Feature<Dispatcher, typeof import('./routes/webhooks.ts')> = {
  settings: WEBHOOK_SETTINGS,
  start: createDispatcher,
  routes: { paths, load: (file) => import(`./routes/${file}.ts`) },
  jobs: { deliverWebhooks: { priority: 1, run: deliver } },
  takeOver: ({ webhooks }) => webhooks.gatherAndRun(),
  eraseRows: {
    statement: `
      update breakwater.webhook_messages set shopper_id = null, data = breakwater.without_shopper(data::jsonb, $2)
      where shopper_id = $1`,
  },
  prune: (most) => `
    delete from breakwater.webhook_messages where seq = any (array(
      select seq from breakwater.webhook_messages where created_at < now() - interval '30 days'
      order by created_at limit ${most} for update skip locked))
    returning 1`,
};

function createDispatcher(services: Services): Dispatcher {
  const isWorker = services.runtime.closesSockets;
  const isOn = !services.runtime.settings.featuresOff.includes('webhooks');
  const dispatcher = new Dispatcher(services, {
    loadTransport: async () =>
      (await (isWorker ? import('./worker-transport.ts') : import('./node-transport.ts'))).transport,
    // While it is off, the work is handed to nobody, and messages wait in the database.
    handOff: isOn ? () => services.platform.delegate?.('webhooks') : async () => {},
  });
  services.onReply.push((now) => dispatcher.wakeIfDue(now));
  return dispatcher;
}

async function deliver({ webhooks, database }: Services): Promise<Delivery> {
  const delivery = await webhooks.run();
  return (await mustPoll(database, ANY_ENABLED)) ? { ...delivery, dueInMs: 0 } : delivery;
}
