import type { Database } from '../../shared/postgres/database.ts';

/**
 * Behind a pooler that drops notices no instance hears that a job has work, so every run has to look.
 * `inUse` is a statement that gives a row while the job's feature is in use.
 */
export async function mustPoll(database: Database, inUse: string): Promise<boolean> {
  return (await database.query(inUse)).length > 0 && !(await database.hearsNotices());
}
