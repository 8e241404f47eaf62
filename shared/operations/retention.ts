import { BULK } from '../postgres/database.ts';
import type { Stores } from '../stores.ts';

const WEBHOOK_MESSAGE_DAYS = 30;
const QUEUE_DAYS = 90;
const ROWS_PER_RUN = 10_000;

/** A scheduled job. It asks for the next run too while there is a backlog. */
export async function pruneRecords({ database, runtime }: Stores): Promise<{ dueInMs: number | null }> {
  const values = [WEBHOOK_MESSAGE_DAYS, QUEUE_DAYS, runtime.settings.auditLogDays, ROWS_PER_RUN];
  const text = 'select breakwater.prune_records($1, $2, $3, $4) as most';
  const { most } = await database.one<{ most: number }>(text, values, BULK);
  return { dueInMs: most >= ROWS_PER_RUN ? 0 : null };
}
