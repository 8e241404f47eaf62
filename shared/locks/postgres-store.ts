import { call } from '../postgres/calls.ts';
import { BULK, type Database } from '../postgres/database.ts';
import { isOutage } from '../runtime/fault.ts';
import { type Lease, LOCK_LIMITS, type LockStatus, type Renewal } from './leases.ts';
import { type Answer, type Attempt, type LockStore, mutexName } from './lock-store.ts';

const STORE = 'PostgreSQL';

const ACQUIRE = 'select outcome, token::text, left_ms as "leftMs" from breakwater.acquire_lock($1, $2, $3, $4, $5)';
const STATUS = `
  select owner, lease_id as "leaseId", 'exclusive' as mode, token::text as "fencingToken", left_ms as "ttlMs"
  from breakwater.live_leases($1, clock_timestamp()) order by left_ms`;

interface AcquireRow {
  outcome: 'acquired' | 'lost' | 'held' | 'full';
  token: string;
  leftMs: number;
}

/** The mutex in rows, which outlast a Redis failover and need no session. Each method is one statement. */
export class PostgresStore implements LockStore {
  readonly #database: Database;
  readonly #rememberMs: number;

  constructor(database: Database, rememberMs: number) {
    this.#database = database;
    this.#rememberMs = rememberMs;
  }

  async attempt(names: string[], { owner, leaseId, ttlMs, mode }: Attempt): Promise<Answer> {
    const values = [mutexName(STORE, names, mode), owner, leaseId, ttlMs, LOCK_LIMITS.maxLeases];
    const { outcome, token, leftMs } = await this.#database.one<AcquireRow>(ACQUIRE, values);
    if (outcome === 'acquired') return { outcome, tokens: [token], ttlMs: leftMs };
    return outcome === 'lost' ? { outcome } : { outcome: 'busy', reason: outcome, remainingMs: leftMs };
  }

  async renew(names: string[], { owner, leaseId, ttlMs }: Renewal): Promise<number> {
    const values = [mutexName(STORE, names), owner, leaseId, ttlMs];
    return (await call<boolean>(this.#database, 'renew_lock', values, {})) ? ttlMs : 0;
  }

  async release(names: string[], { owner, leaseId }: Lease): Promise<boolean> {
    const values = [mutexName(STORE, names), owner, leaseId, this.#rememberMs];
    const send = (): Promise<boolean> => call(this.#database, 'release_lock', values, {});
    // Sent again after a broken connection, since a release that is lost keeps everyone out for a whole lease.
    return send().catch((error: unknown) => (isOutage(error) ? send() : Promise.reject(error)));
  }

  async status(name: string): Promise<LockStatus> {
    return { leases: await this.#database.query(STATUS, [name]), waiters: [] };
  }

  async forceRelease(name: string): Promise<void> {
    await call(this.#database, 'force_release_lock', [name], {});
  }

  prune(): Promise<number> {
    return pruneLockRows(this.#database);
  }

  close(): Promise<void> {
    return this.#database.close();
  }
}

/** Removes the rows of idle locks, ended leases and long unused fences, up to 50,000 of each. */
export function pruneLockRows(database: Database): Promise<number> {
  return call(database, 'prune_locks', [50_000], BULK);
}
