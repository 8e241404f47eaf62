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
    // Nobody else knows the ids of these leases, so after a settled wait the release is the last call to name one.
    const settled = new Set<string>();
    const calls: LeaseCalls = {
      acquire: (names, request, signal) => this.#acquire(names, request, signal, () => settled.add(request.leaseId)),
      renew: (names, renewal) => this.renew(names, renewal),
      release: (names, lease) => this.#release(names, lease, settled.delete(lease.leaseId) || undefined),
    };
    return this.#runtime.complete(() => withLock(calls, names, options, work));
  }

  /** If this throws or is aborted, the lease may have been granted: repeat the call, or release the lease. */
  acquire(names: LockNames, request: AcquireRequest, signal?: AbortSignal): Promise<Acquired | Busy | Lost> {
    return this.#acquire(names, request, signal);
  }

  /** Never shortens a lease, and never takes back one that is lost. */
  async renew(names: LockNames, renewal: Renewal): Promise<Renewed | Lost> {
    const ttlMs = await this.#store.renew(checkNames(names), checkRenewal(renewal));
    this.#runtime.metrics.add(`lock_renewals{outcome="${ttlMs > 0 ? 'renewed' : 'lost'}"}`);
    return ttlMs > 0 ? { outcome: 'renewed', ttlMs } : { outcome: 'lost' };
  }

  /** Also ends the lease's wait. A repeat gets the answer of the first. */
  release(names: LockNames, lease: Lease): Promise<{ released: boolean }> {
    return this.#runtime.complete(() => this.#release(names, lease));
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

  async #acquire(
    names: LockNames,
    request: AcquireRequest,
    signal?: AbortSignal,
    onSettled?: () => void,
  ): Promise<Acquired | Busy | Lost> {
    const calledAt = performance.now();
    const list = checkNames(names);
    const { waitMs, ...attempt } = checkRequest(request);
    signal?.throwIfAborted();
    const { answer, sentAt } = await waitForTurn(
      this.#store.asker?.(list, attempt) ?? ((queueing) => this.#store.attempt(list, { ...attempt, ...queueing })),
      waitMs,
      signal,
    );
    this.#runtime.metrics.add(`lock_acquires{outcome="${answer.outcome}"}`);
    if (answer.outcome === 'lost') return { outcome: 'lost' };
    if (answer.outcome === 'busy') return { outcome: 'busy', reason: answer.reason, remainingMs: answer.remainingMs };
    if (answer.isSettled) onSettled?.();
    return {
      outcome: 'acquired',
      fencingToken: answer.tokens[0] as string,
      fencingTokens: Object.fromEntries(list.map((name, index) => [name, answer.tokens[index] as string])),
      ttlMs: answer.ttlMs,
      waitedMs: Math.floor(sentAt - calledAt),
    };
  }

  async #release(names: LockNames, lease: Lease, isLast?: true): Promise<{ released: boolean }> {
    return { released: await this.#store.release(checkNames(names), checkLease(lease), isLast) };
  }
}
