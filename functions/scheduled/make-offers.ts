import type { Services } from '../services.ts';

const ANY_OPEN = `
  select from breakwater.queues join breakwater.sales sale on sale.id = sale_id
  where now() between starts_at and ends_at limit 1`;

/** Behind a pooler that drops notices no instance hears of a freed unit, so every run has to look. */
export async function makeOffers({ queue, database }: Services): Promise<object> {
  const made = await (await queue()).offers.makeOnSchedule();
  const mustPoll = (await database.query(ANY_OPEN)).length > 0 && !(await database.hearsNotices());
  return mustPoll ? { ...made, dueInMs: 0 } : made;
}
