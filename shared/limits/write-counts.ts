import { Script } from '../redis/script.ts';
import { Batcher } from '../runtime/batcher.ts';
import type { Stores } from '../stores.ts';
import countWrites from './count-writes.lua';
import rateLimit from './rate-limit.lua';

const COUNT = new Script<number[]>(rateLimit, countWrites);

/** Counts the writes that have no script of their own to count them. Concurrent ones share a call. */
export function writeCounts({ redis, runtime }: Stores): Batcher<string, number> {
  async function count(keys: string[]): Promise<number[]> {
    const writes = new Map<string, number>();
    const places = keys.map((key) => writes.set(key, (writes.get(key) ?? 0) + 1).get(key) as number);
    const earlier = await redis.run(COUNT, [...writes.keys()], [...writes.values()]);
    const earlierOf = new Map([...writes.keys()].map((key, index) => [key, earlier[index] as number]));
    return keys.map((key, index) => (earlierOf.get(key) as number) + (places[index] as number));
  }

  return new Batcher(runtime, {
    what: 'The rate limit',
    run: count,
    maxBatchSize: 200,
    maxRunning: 4,
    maxPending: 10_000,
    timeoutMs: 2 * runtime.settings.timeoutMs,
  });
}
