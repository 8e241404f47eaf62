import type { Runtime } from '../runtime/runtime.ts';
import { checkLease, checkName, checkNames, checkRenewal, checkRequest } from './checks.ts';
import type {
  Acquired,
  AcquireRequest,
  Busy,
  Lease,
  LeaseCalls,
  LockNames,
  LockStatus,
  Lost,
  Renewal,
  Renewed,
} from './leases.ts';
import type { LockStore } from './lock-store.ts';
import { waitForTurn } from './waiting.ts';
import { type LockedWork, type LockOptions, type LockResult, withLock } from './with-lock.ts';

/** The same calls over any store. They throw `invalid_input`, or `store_unavailable` when the store is down. */
export class Locks implements LeaseCalls {
  readonly #store: LockStore;
  readonly #runtime: Runtime;

  constructor(store: LockStore, runtime: Runtime) {
    this.#store = store;
    this.#runtime = runtime;
  }

  withLock<T>(names: LockNames, options: LockOptions, work: LockedWork<T>): Promise<LockResult<T>> {
    return this.#runtime.complete(() => withLock(this, names, options, work));
  }

  /** If this throws or is aborted, the lease may have been granted: repeat the call, or release the lease. */
  async acquire(names: LockNames, request: AcquireRequest, signal?: AbortSignal): Promise<Acquired | Busy | Lost> {
    const calledAt = performance.now();
    const list = checkNames(names);
    const { waitMs, ...attempt } = checkRequest(request);
    signal?.throwIfAborted();
    const { answer, sentAt } = await waitForTurn(
      (queueing) => this.#store.attempt(list, { ...attempt, ...queueing }),
      waitMs,
      signal,
    );
    this.#runtime.metrics.add(`lock_acquires{outcome="${answer.outcome}"}`);
    if (answer.outcome === 'lost') return answer;
    if (answer.outcome === 'busy') return { outcome: 'busy', reason: answer.reason, remainingMs: answer.remainingMs };
    return {
      outcome: 'acquired',
      fencingToken: answer.tokens[0] as string,
      fencingTokens: Object.fromEntries(list.map((name, index) => [name, answer.tokens[index] as string])),
      ttlMs: answer.ttlMs,
      waitedMs: Math.floor(sentAt - calledAt),
    };
  }

  /** Never shortens a lease, and never takes back one that is lost. */
  async renew(names: LockNames, renewal: Renewal): Promise<Renewed | Lost> {
    const result = await this.#store.renew(checkNames(names), checkRenewal(renewal));
    this.#runtime.metrics.add(`lock_renewals{outcome="${result.outcome}"}`);
    return result;
  }

  /** Also ends the lease's wait. A repeat gets the answer of the first. */
  async release(names: LockNames, lease: Lease): Promise<{ released: boolean }> {
    return { released: await this.#runtime.complete(() => this.#store.release(checkNames(names), checkLease(lease))) };
  }

  async status(name: string): Promise<LockStatus> {
    return await this.#store.status(checkName(name));
  }

  /** Ends every lease. The holders learn of it at their next renewal, and the waiters keep their places. */
  async forceRelease(name: string): Promise<void> {
    await this.#store.forceRelease(checkName(name));
  }

  /** Removes what PostgreSQL still keeps of locks that are over. Redis needs no such call. */
  async prune(): Promise<number> {
    return (await this.#store.prune?.()) ?? 0;
  }

  /** Ends the store's connections. Only those to Sentinels would keep a process alive. */
  close(): Promise<void> {
    return this.#store.close();
  }
}
