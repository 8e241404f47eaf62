import { FleetValues } from '../../redis/fleet-values.ts';
import type { Stores } from '../../stores.ts';
import type { SaleRecord } from '../sale-records.ts';
import type { DatabaseClock } from './database-clock.ts';
import { MAX_AGE_MS } from './snapshot.ts';

export type SaleJob = (sale: SaleRecord) => Promise<void>;

/** What all the sales of one instance share. */
export interface SaleContext extends Stores {
  clock: DatabaseClock;
  /** See `Sales.whileInDemand`. */
  jobs: SaleJob[];
}

/** Two databases on one Redis share no key. */
export function salesKey({ redis, database }: Stores, kind: string, id: string): string {
  return redis.tagged('sale', id).key('sales', kind, database.addressId, id);
}

/** Copies about a second old, of lists that change too often to be invalidated. */
export function recentCopies<Value>(
  context: SaleContext,
  kind: string,
  load: (id: string) => Promise<Value>,
): FleetValues<Value> {
  return new FleetValues(context, {
    what: 'The list of sales',
    lifeMs: MAX_AGE_MS,
    keyOf: (id, part) => salesKey(context, part === 'lock' ? `${kind}-lock` : kind, id),
    fleetNow: () => context.clock.estimateAt(context.runtime.now()),
    load,
  });
}
