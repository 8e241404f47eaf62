import type { Delivery } from '../../shared/webhooks/dispatcher.ts';
import type { Services } from '../services.ts';

const ANY_ENABLED = 'select from breakwater.webhooks where disabled_reason is null limit 1';

/** Behind a pooler that drops notices no instance hears of an event, so every run has to look. */
export async function deliverWebhooks({ webhooks, database }: Services): Promise<Delivery> {
  const delivery = await webhooks.run();
  const mustPoll = (await database.query(ANY_ENABLED)).length > 0 && !(await database.hearsNotices());
  return mustPoll ? { ...delivery, dueInMs: 0 } : delivery;
}
