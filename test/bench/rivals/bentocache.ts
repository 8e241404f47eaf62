import { BentoCache, bentostore } from 'bentocache';
import { memoryDriver } from 'bentocache/drivers/memory';
import { redisBusDriver, redisDriver } from 'bentocache/drivers/redis';
import { catalogApp, MEMORY_BYTES, ttlMsOf } from './catalog.ts';

// Its `maxSize` counts only text. An entry was measured to take 380 bytes more than a product's 840 on Node's heap.
const ENTRY_BYTES = 840 + 380;

/** Memory, Redis over TCP and the bus, with a grace period, as its docs set up several instances. */
export function createApp(env) {
  const { hostname, port, password } = new URL(env.REDIS_TCP_URL);
  const connection = { host: hostname, port: Number(port), password };
  const store = bentostore()
    .useL1Layer(memoryDriver({ maxItems: Math.floor(MEMORY_BYTES / ENTRY_BYTES) }))
    .useL2Layer(redisDriver({ connection }))
    .useBus(redisBusDriver({ connection }));
  const bento = new BentoCache({ default: 'products', ttl: ttlMsOf(env), grace: '24h', stores: { products: store } });
  return catalogApp(env, {
    get: (key: string, factory) => bento.getOrSet({ key, factory }),
    invalidate: (key: string) => bento.delete({ key }),
  });
}
