import type { Env } from '../shared/runtime/settings.ts';
import { DataDir } from './dev/data-dir.ts';

/** An operator's machine may be far from the stores, and a serverless database may be asleep. */
export function patiently<Settings extends Env>(env: Settings): Settings {
  return { ...env, BREAKWATER_TIMEOUT_MS: '15000' };
}

export function namesOwnStores(): boolean {
  return Boolean(process.env.DATABASE_URL || process.env.UPSTASH_REDIS_REST_URL);
}

/** The environment if it names a store, else the running `dev`. Never a mix, which could pair unrelated stores. */
export function storeSettings(dataDir?: string): Env {
  const local = namesOwnStores() ? undefined : new DataDir(dataDir).running();
  return patiently(local?.env ?? process.env);
}
