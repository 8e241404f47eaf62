import { BULK } from '../postgres/database.ts';
import clock from '../redis/clock.lua';
import type { Redis } from '../redis/redis.ts';
import { Script } from '../redis/script.ts';
import { Fault } from '../runtime/fault.ts';
import { BEST_SELLERS, boardKey, MOST_LIKED } from '../storefront/leaderboards/boards.ts';
import tally from '../storefront/leaderboards/tally.lua';
import type { Storefront } from '../storefront/storefront.ts';
import type { Stores } from '../stores.ts';
import eraseLikes from './erase-likes.lua';

const ERASE_LIKES = new Script<number>(clock, tally, eraseLikes);
const MINUTE_MS = 60_000;
const MAX_SCAN_MS = 20_000;

/** Removes a shopper from both stores. Every step is safe to repeat, so after a failure, call it again. */
export async function eraseShopper(parts: Stores & { storefront: Storefront }, shopperId: string): Promise<void> {
  const { redis, database, storefront, runtime } = parts;
  // Sessions go first, so that the shopper's browser adds nothing meanwhile.
  await redis.command('DEL', keysOf(redis, shopperId, runtime.now()));
  await redis.run(ERASE_LIKES, [redis.key('storefront', 'likes', shopperId), boardKey(redis, MOST_LIKED)]);
  await database.query('select breakwater.erase_shopper($1)', [shopperId], BULK);
  await storefront.orderStatistics.erase(shopperId);
}

/** Nothing lists the shop's own boards, so this walks all the keys in Redis to find them. */
export async function removeFromBoards({ redis, runtime }: Stores, member: string): Promise<void> {
  const builtIn = [BEST_SELLERS, MOST_LIKED].map((board) => boardKey(redis, board));
  const stopAt = runtime.now() + MAX_SCAN_MS;
  let cursor = '0';
  do {
    if (runtime.now() > stopAt) {
      throw new Fault('overloaded', 'All else is erased, but Redis has too many keys to find every leaderboard.');
    }
    // Escaping leaves a star as it is.
    const search = [cursor, 'MATCH', boardKey(redis, '*'), 'COUNT', 1000];
    const [next, keys] = await redis.command<[string | number, string[]]>('SCAN', search);
    await Promise.all(keys.filter((key) => !builtIn.includes(key)).map((key) => redis.command('ZREM', [key, member])));
    cursor = String(next);
  } while (cursor !== '0');
}

/** Every key that is named after a shopper, but for their likes and statistics. A test searches Redis for others. */
function keysOf(redis: Redis, shopperId: string, now: number): string[] {
  const caller = `shopper ${shopperId}`;
  const minutes = [-2, -1, 0, 1].map((offset) => String(Math.floor(now / MINUTE_MS) + offset));
  return [
    ...['sessions', 'all-sessions-ended-by', 'cart'].map((kind) => redis.key('storefront', kind, shopperId)),
    ...['session', 'cart'].map((scope) => redis.key('storefront', 'receipts', scope, shopperId)),
    ...minutes.map((minute) => redis.key('limits', 'writes', caller, minute)),
    // As @upstash/ratelimit names them.
    ...minutes.map((minute) => `${redis.key('limits', 'reads')}:${encodeURIComponent(caller)}:${minute}`),
    // Written by release 0.1.
    redis.key('cache', 'tag', `orders:${shopperId}`),
  ];
}
