import type { Stores } from '../stores.ts';
import type { DatabaseClock } from './database-clock.ts';
import type { OptionalRedis } from './optional-redis.ts';
import type { SaleRecord } from './sale-records.ts';

/** What all the sales of one instance share. */
export interface SaleContext extends Pick<Stores, 'runtime' | 'database'> {
  redis: OptionalRedis;
  clock: DatabaseClock;
  /** Runs in the background on the instance that took a snapshot: about once a second in the fleet, under traffic. */
  onRenewal?: (sale: SaleRecord) => Promise<void>;
}
