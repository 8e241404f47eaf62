import { LRUCache } from 'lru-cache';
import { Batcher } from '../../../shared/runtime/batcher.ts';
import { connect, readCursor, waitingRoom } from './ticket-cursor.ts';

/** With Breakwater's other two savings as well: numbers are taken in groups, and the cursor is kept for a second. */
export function createApp(env, waitUntil) {
  const { runtime, redis } = connect(env, waitUntil);
  const limits = { what: 'The counter', maxBatchSize: 500, maxRunning: 1, maxPending: 20_000, timeoutMs: 10_000 };
  async function takeNumbers(sales: string[]) {
    const last = await redis.command('INCRBY', [`length:${sales[0]}`, sales.length]);
    return sales.map((_, index) => last - sales.length + index + 1);
  }
  const counters = new LRUCache({ max: 256, memoMethod: () => new Batcher(runtime, { ...limits, run: takeNumbers }) });
  const cursors = new LRUCache({ max: 256, ttl: 1000, fetchMethod: (sale) => runtime.share(readCursor(redis, sale)) });
  return waitingRoom(env, {
    takeNumber: (sale: string) => counters.memo(sale).add(sale),
    cursorOf: (sale: string) => cursors.get(sale) ?? runtime.join(cursors.fetch(sale), 10_000, 'The cursor'),
  });
}
