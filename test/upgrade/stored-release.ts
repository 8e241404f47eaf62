// release-0.1.0/ is a small shop as that release left it: a dump of each store, the replies that it gave, and the
// statements that its instances send. Its open holds and its sale end in 2098 and 2099. The files never change.
import { readFileSync } from 'node:fs';
import { createInstance } from '../support/instance.ts';
import { PATIENT, startStores } from '../support/stores.ts';

const read = (file: string) => readFileSync(new URL(`release-0.1.0/${file}`, import.meta.url), 'utf8');

export const shop = JSON.parse(read('shop.json'));
export const replies = JSON.parse(read('replies.json'));
export const statements = JSON.parse(read('statements.json'));

/** Stores with that shop in them, not yet migrated. */
export async function restoreRelease() {
  const stores = await startStores({ migrated: false });
  const client = await stores.pool.connect();
  // The dump changes its connection's settings, so that connection is closed.
  await client.query(read('postgres.dump')).finally(() => client.release(true));
  await stores.sql(`update breakwater.lock_leases set expires_at = now() + interval '1 hour'`);
  for (const { key, ttlMs, dump } of JSON.parse(read('redis.json'))) {
    await stores.redis.restore(key, ttlMs, Buffer.from(dump, 'base64'));
  }
  return stores;
}

/** An instance of the present release, on the day of the dump, since sessions and visitors' days run out. */
export function upgradedInstance(stores, env = {}) {
  const behindMs = Date.now() - Date.parse(shop.savedAt);
  const settings = { ...PATIENT, BREAKWATER_SERVER_KEY: shop.serverKey, ...env };
  return createInstance(stores, settings, { now: () => Date.now() - behindMs });
}
