import { connectDatabase, type Database, type DatabaseAddress } from './postgres/database.ts';
import { connectRedis, type Redis } from './redis/redis.ts';
import { type Host, Runtime } from './runtime/runtime.ts';
import { type Env, readSettings, required } from './runtime/settings.ts';

/** What every feature is built on. */
export interface Stores {
  runtime: Runtime;
  redis: Redis;
  database: Database;
}

export interface StoreHost extends Host {
  /** Takes the place of `DATABASE_URL`. */
  database?: DatabaseAddress;
}

/** Reads the settings and makes the clients. Nothing connects until it is used. */
export function connectStores(env: Env, host: StoreHost = {}): Stores {
  const runtime = new Runtime(readSettings(env), host);
  const { settings } = runtime;
  const [token, url] = [required(settings, 'upstashToken'), required(settings, 'upstashUrl')];
  return {
    runtime,
    redis: connectRedis({ url, token }, runtime),
    database: connectDatabase(host.database ?? { url: required(settings, 'databaseUrl') }, runtime),
  };
}
