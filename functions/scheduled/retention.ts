import { BULK } from '../../shared/postgres/database.ts';
import type { Stores } from '../../shared/stores.ts';
import { ALL_FEATURES } from '../features/features.ts';

const ROWS_PER_RUN = 10_000;

/** A job that runs every feature's `prune`, in one statement. It asks for the next run too while there is a backlog. */
export async function pruneRecords({ database, runtime }: Stores): Promise<{ dueInMs: number | null }> {
  const pruning = ALL_FEATURES.filter(({ prune }) => prune);
  const steps = pruning.map(({ name, prune }) => `${name} (deleted) as (${prune?.(ROWS_PER_RUN, runtime.settings)})`);
  const counts = pruning.map(({ name }) => `(select sum(deleted) from ${name})`);
  const text = `with ${steps.join(', ')} select greatest(0, ${counts.join(', ')})::integer as most`;
  const { most } = await database.one<{ most: number }>(text, [], BULK);
  return { dueInMs: most >= ROWS_PER_RUN ? 0 : null };
}
