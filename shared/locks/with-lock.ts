import { checkWhole } from './checks.ts';
import {
  type Acquired,
  type AcquireRequest,
  type Busy,
  type LeaseCalls,
  LOCK_LIMITS,
  type LockNames,
  type Lost,
} from './leases.ts';
import { Watchdog } from './watchdog.ts';

const DEFAULT_TTL_MS = 10_000;
const DEFAULT_WAIT_MS = 5000;

export interface LockOptions extends Pick<AcquireRequest, 'mode' | 'permits' | 'nested'> {
  /** How long the lock outlives a holder that dies: 10 s unless set. The work may take longer. */
  ttlMs?: number;
  /** 0 tries once. Unless set it is 5 s, or 0 with a minimum hold. */
  waitMs?: number;
  /** Keeps others out for this long from the grant, however soon the work ends. The call does not wait for it. */
  minHoldMs?: number;
  /** Calls with the same owner re-enter each other's locks. Unless set, it is new for each call. */
  owner?: string;
  /** Ends the wait by throwing its reason, and is passed on to the work. */
  signal?: AbortSignal;
}

export interface HeldLock extends Pick<Acquired, 'fencingToken' | 'fencingTokens'> {
  owner: string;
  /** Aborts before the lease can have run out, and when the caller's own signal does. */
  signal: AbortSignal;
  /** As the same owner: it re-enters the locks that are held, and takes others. */
  withLock<T>(names: LockNames, options: LockOptions, work: LockedWork<T>): Promise<LockResult<T>>;
}

export type LockedWork<T> = (lock: HeldLock) => T | Promise<T>;

/** After `lost`, the work may have run in part or in full without the lock: `value` or `error` is how it ended. */
export type LockResult<T> = { outcome: 'done'; value: T } | Busy | { outcome: 'lost'; value?: T; error?: unknown };

/** Runs `work` under a lease that is renewed for as long as it takes, and released however it ends. */
export async function withLock<T>(
  calls: LeaseCalls,
  names: LockNames,
  options: LockOptions,
  work: LockedWork<T>,
): Promise<LockResult<T>> {
  const { ttlMs = DEFAULT_TTL_MS, minHoldMs = 0, mode, permits, nested, signal } = options;
  const { waitMs = minHoldMs > 0 ? 0 : DEFAULT_WAIT_MS, owner = crypto.randomUUID() } = options;
  checkWhole('minHoldMs', minHoldMs, 0, LOCK_LIMITS.maxTtlMs);
  const lease = { owner, leaseId: crypto.randomUUID() };
  // A lease that cannot be released runs out by itself.
  const release = (): Promise<{ released: boolean } | undefined> => calls.release(names, lease).catch(() => undefined);

  signal?.throwIfAborted();
  const calledAt = performance.now();
  const request = { ...lease, ttlMs, waitMs, mode, permits, nested };
  const grant = await take(calls, names, request, signal);
  if (grant.outcome !== 'acquired') return grant;
  if (minHoldMs > 0) {
    // A second lease of the same owner, which is left to run out.
    const lingering = { ...request, leaseId: crypto.randomUUID(), ttlMs: Math.max(minHoldMs, LOCK_LIMITS.minTtlMs) };
    let second: Acquired | Busy | Lost | undefined;
    try {
      second = await take(calls, names, { ...lingering, waitMs: 0 }, signal);
    } finally {
      if (second?.outcome !== 'acquired') await release();
    }
    if (second.outcome !== 'acquired') return second;
  }

  const expiresAt = calledAt + grant.waitedMs + grant.ttlMs;
  const watchdog = new Watchdog(() => calls.renew(names, { ...lease, ttlMs }), ttlMs, expiresAt);
  const lock = hold(calls, owner, grant, either(watchdog.signal, signal));
  const ending = watchdog.isHeld() ? await settle(work, lock) : undefined;
  const heldThroughout = watchdog.isHeld();
  watchdog.stop();

  const releasing = release();
  if (ending === undefined || !heldThroughout) return { outcome: 'lost', ...ending };
  // A lease that is gone before its time was forced or flushed away, at a moment that nobody knows.
  if ((await releasing)?.released === false && watchdog.isHeld()) return { outcome: 'lost', ...ending };
  if ('error' in ending) throw ending.error;
  return { outcome: 'done', value: ending.value };
}

function take(
  calls: LeaseCalls,
  names: LockNames,
  request: AcquireRequest,
  signal?: AbortSignal,
): Promise<Acquired | Busy | Lost> {
  return calls.acquire(names, request, signal).catch((error: unknown) => {
    // The acquire may have reached the store, or may yet. A release undoes it in either order.
    calls.release(names, { owner: request.owner, leaseId: request.leaseId }).catch(() => {});
    throw error;
  });
}

function hold(calls: LeaseCalls, owner: string, grant: Acquired, signal: AbortSignal): HeldLock {
  return {
    owner,
    signal,
    fencingToken: grant.fencingToken,
    fencingTokens: grant.fencingTokens,
    withLock: (names, options, work) =>
      withLock(calls, names, { ...options, owner, nested: true, signal: either(signal, options.signal) }, work),
  };
}

async function settle<T>(work: LockedWork<T>, lock: HeldLock): Promise<{ value: T } | { error: unknown }> {
  try {
    lock.signal.throwIfAborted();
    return { value: await work(lock) };
  } catch (error) {
    return { error };
  }
}

function either(signal: AbortSignal, other: AbortSignal | undefined): AbortSignal {
  return other === undefined ? signal : AbortSignal.any([signal, other]);
}
