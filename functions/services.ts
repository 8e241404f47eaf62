import { type Auth, createAuth } from '../shared/auth/auth.ts';
import { Caches } from '../shared/cache/caches.ts';
import { Catalog } from '../shared/catalog/catalog.ts';
import { idempotencyRecords } from '../shared/idempotency/records.ts';
import { RateLimits } from '../shared/limits/rate-limits.ts';
import { createLocks, type Locks } from '../shared/locks/locks.ts';
import { FleetCounters } from '../shared/metrics/fleet-counters.ts';
import { NamedKeys } from '../shared/operations/named-keys.ts';
import { Payments } from '../shared/payments/payments.ts';
import type { Queue } from '../shared/queue/queue.ts';
import { type Env, readSettings } from '../shared/runtime/settings.ts';
import { createSales, type Sales } from '../shared/sales/sales.ts';
import { signalOnce } from '../shared/schedule/job-signal.ts';
import { createStorefront, type Storefront } from '../shared/storefront/storefront.ts';
import { connectStores, type Stores } from '../shared/stores.ts';
import type { Dispatcher } from '../shared/webhooks/dispatcher.ts';
import { type Keys, readKeys } from './http/keys.ts';
import { sessionSigner } from './http/session-signer.ts';
import { lazyQueue } from './lazy-queue.ts';
import type { Platform } from './platform.ts';
import { createDispatcher } from './webhooks/create-dispatcher.ts';

export interface Services extends Stores {
  platform: Platform;
  keys: Keys;
  namedKeys: NamedKeys;
  auth: Auth;
  limits: RateLimits;
  counters: FleetCounters;
  caches: Caches;
  catalog: Catalog;
  locks: Locks;
  sales: Sales;
  payments: Payments;
  queue(): Promise<Queue>;
  storefront: Storefront;
  webhooks: Dispatcher;
}

/** Builds one instance. It throws `misconfigured` for a bad setting, and does no I/O. */
export function createServices(env: Env, platform: Platform = {}): Services {
  const keys = readKeys(readSettings(env));
  const stores = connectStores(env, platform);
  stores.database.requireSchema(async (query) => (await import('../shared/schema/version.ts')).checkVersion(query));
  const caches = new Caches(stores, (job) => signalOnce(stores, job));
  const catalog = new Catalog(stores, caches, keys.server);
  // The cache and the sales batch their own calls.
  const pipelined = { ...stores, redis: stores.redis.pipelined() };
  const signer = sessionSigner(keys.server);
  const recordFor = idempotencyRecords(stores.redis, signer.digest);
  const auth = createAuth(pipelined, signer, recordFor);
  const sales = createSales(stores, {
    async onRenewal(sale) {
      if (sale.queue?.progress.due) await (await queue()).offers.makeOnRenewal(sale.id);
    },
  });
  const queue = lazyQueue(stores, sales, signer);
  return {
    ...stores,
    platform,
    keys,
    namedKeys: new NamedKeys(stores.database, caches),
    auth,
    limits: new RateLimits(pipelined),
    counters: new FleetCounters(stores),
    caches,
    catalog,
    locks: createLocks(pipelined),
    sales,
    payments: new Payments(stores, sales.orders, platform.backgroundMs),
    queue,
    storefront: createStorefront({ ...pipelined, caches, catalog, scripts: auth.scripts, recordFor }),
    webhooks: createDispatcher(stores, platform),
  };
}
