import { Redis } from '@upstash/redis';
import pg from 'pg';

/**
 * On Node and Lambda it goes through `env.httpPost`, the node:http transport that Breakwater uses, and on Workers through
 * `fetch`. Values stay text, which spares the rivals a parse and a stringify on each read.
 */
export function upstash(env) {
  const address = { url: env.UPSTASH_REDIS_REST_URL, token: env.UPSTASH_REDIS_REST_TOKEN };
  const plain = { enableTelemetry: false, automaticDeserialization: false, enableAutoPipelining: false };
  const redis = new Redis({ ...address, ...plain, responseEncoding: false });
  const post = env.httpPost?.(address, 60_000);
  if (post) redis.use((request) => post('', request.body));
  return redis;
}

/** A pool of 20, or on Workers a client for each statement, as Hyperdrive's docs advise. */
export function postgres(env) {
  if (env.HYPERDRIVE === undefined) {
    const pool = new pg.Pool({ connectionString: env.DATABASE_URL, max: 20 });
    return pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
  }
  return {
    async query(text: string, values: unknown[]) {
      const client = new pg.Client(env.HYPERDRIVE.connectionString);
      await client.connect();
      return client.query(text, values).finally(() => client.end());
    },
  };
}
