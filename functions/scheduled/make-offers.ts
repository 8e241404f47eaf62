import type { Services } from '../services.ts';
import { mustPoll } from './must-poll.ts';

const ANY_OPEN = `
  select from breakwater.queues join breakwater.sales sale on sale.id = sale_id
  where now() between starts_at and ends_at limit 1`;

export async function makeOffers({ queue, database }: Services): Promise<object> {
  const made = await (await queue()).offers.makeOnSchedule();
  return (await mustPoll(database, ANY_OPEN)) ? { ...made, dueInMs: 0 } : made;
}
