import { Lock } from '@upstash/lock';
import { upstash } from './clients.ts';
import { saleApp } from './sale.ts';

export function createApp(env) {
  const redis = upstash(env);
  return saleApp(env, {
    open: (stock: string, units: number) => redis.set(`stock:${stock}`, units),
    async reserve({ sale, stock, shopper, quantity }) {
      const lock = new Lock({ id: `lock:${sale}:${shopper}`, redis });
      if (!(await lock.acquire())) return 'busy';
      try {
        if (await redis.sismember(`buyers:${sale}`, shopper)) return 'limit_reached';
        if ((await redis.decrby(`stock:${stock}`, quantity)) < 0) return 'sold_out';
        await redis.sadd(`buyers:${sale}`, shopper);
        return 'held';
      } finally {
        await lock.release();
      }
    },
  });
}
