import { shopperSlot } from '../auth/shopper-slot.ts';
import { call } from '../postgres/calls.ts';
import { BULK } from '../postgres/database.ts';
import type { Redis } from '../redis/redis.ts';
import type { Stores } from '../stores.ts';

const MINUTE_MS = 60_000;

/** One feature's SQL for the transaction that erases a shopper. In it, `$1` is the shopper's id. */
export interface RowErasure {
  /** A query that gives the sale's id for each record of theirs, such as a hold. All of these run first. */
  records?: string;
  /** What it keeps goes under `$2`, an alias that leads back to nobody. `$3` is the sales of all features' `records`. */
  statement: string;
}

/** Removes a shopper's sessions, limits and rows, and counts their records. After a failure, it is safe to repeat. */
export async function eraseShopper(
  { redis, database, runtime }: Stores,
  shopperId: string,
  parts: RowErasure[],
): Promise<number> {
  // Sessions go first, so that the shopper's browser adds nothing meanwhile.
  await redis.command('DEL', keysOf(shopperSlot(redis, shopperId), shopperId, runtime.now()));
  const records = parts.flatMap(({ records }) => records ?? []).join(' union all ');
  return call(database, 'erase_shopper', [shopperId, records, parts.map(({ statement }) => statement)], BULK);
}

/** A test searches Redis for a shopper's key that neither this nor a feature names. */
function keysOf(redis: Redis, shopperId: string, now: number): string[] {
  const caller = `shopper ${shopperId}`;
  const minutes = [-2, -1, 0, 1].map((offset) => String(Math.floor(now / MINUTE_MS) + offset));
  return [
    ...['sessions', 'all-sessions-ended-by'].map((kind) => redis.key('storefront', kind, shopperId)),
    redis.key('storefront', 'receipts', 'session', shopperId),
    ...['writes', 'reads'].flatMap((kind) => minutes.map((minute) => redis.key('limits', kind, caller, minute))),
  ];
}
