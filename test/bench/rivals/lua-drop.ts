import { upstash } from './clients.ts';
import { saleApp } from './sale.ts';

const RESERVE = `#!lua flags=allow-key-locking
if tonumber(redis.call('GET', KEYS[1])) < tonumber(ARGV[2]) then return 'sold_out' end
if redis.call('SADD', KEYS[2], ARGV[1]) == 0 then return 'limit_reached' end
redis.call('DECRBY', KEYS[1], ARGV[2])
return 'held'`;

export function luaSale(env) {
  const redis = upstash(env);
  const script = redis.createScript(RESERVE);
  return {
    open: (stock: string, units: number) => redis.set(`stock:${stock}`, units),
    reserve: ({ sale, stock, shopper, quantity }) =>
      script.exec([`stock:${stock}`, `buyers:${sale}`], [shopper, quantity]),
  };
}

export const createApp = (env) => saleApp(env, luaSale(env));
