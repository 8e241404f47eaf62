import type { Stores } from '../../shared/stores.ts';
import type { Finding } from './finding.ts';
import { checkPostgres } from './postgres-checks.ts';
import { checkRedis } from './redis-checks.ts';
import { checkStripe } from './stripe-checks.ts';

/** Checks both stores as this instance sees them. A store that does not answer gives one finding. */
export async function diagnose(stores: Stores, instances?: number): Promise<Finding[]> {
  return (
    await Promise.all([checkPostgres(stores, instances), checkRedis(stores), checkStripe(stores.runtime.settings)])
  ).flat();
}
