import type { Delivery } from '../../shared/webhooks/dispatcher.ts';
import type { Services } from '../services.ts';
import { mustPoll } from './must-poll.ts';

const ANY_ENABLED = 'select from breakwater.webhooks where disabled_reason is null limit 1';

export async function deliverWebhooks({ webhooks, database }: Services): Promise<Delivery> {
  const delivery = await webhooks.run();
  return (await mustPoll(database, ANY_ENABLED)) ? { ...delivery, dueInMs: 0 } : delivery;
}
