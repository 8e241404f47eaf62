import { Fault } from '../runtime/fault.ts';
import { isName, NAME_RULE } from '../runtime/ids.ts';
import { type AcquireRequest, type Lease, LOCK_LIMITS, LOCK_MODES, type LockNames, type Renewal } from './leases.ts';

export function checkName(name: string, field = "A lock's name"): string {
  return typeof name === 'string' && isName(name) ? name : refuse(`${field} ${NAME_RULE}`);
}

/** Drops repeats, and keeps the order. */
export function checkNames(names: LockNames): string[] {
  const list: string[] = Array.isArray(names) ? names : [names];
  checkWhole('The number of names', list.length, 1, LOCK_LIMITS.maxNames);
  return [...new Set(list.map((name) => checkName(name)))];
}

export function checkLease({ owner, leaseId }: Lease): Lease {
  return { owner: checkName(owner, 'owner'), leaseId: checkName(leaseId, 'leaseId') };
}

export function checkRenewal(renewal: Renewal): Renewal {
  const ttlMs = checkWhole('ttlMs', renewal.ttlMs, LOCK_LIMITS.minTtlMs, LOCK_LIMITS.maxTtlMs);
  return { ...checkLease(renewal), ttlMs };
}

export function checkRequest(
  request: AcquireRequest,
): AcquireRequest & Required<Pick<AcquireRequest, 'mode' | 'waitMs'>> {
  const { mode = 'exclusive', waitMs = 0, permits, nested } = request;
  if (!LOCK_MODES.includes(mode)) refuse(`mode must be ${LOCK_MODES.join(' or ')}`);
  if (mode === 'semaphore') checkWhole("A semaphore's permits", permits ?? 0, 1, LOCK_LIMITS.maxLeases);
  else if (permits !== undefined) refuse('permits goes with the mode "semaphore" only');
  checkWhole('waitMs', waitMs, 0, LOCK_LIMITS.maxWaitMs);
  return { ...checkRenewal(request), mode, waitMs, permits, nested: nested === true };
}

export function checkWhole(field: string, value: number, min: number, max: number): number {
  if (Number.isInteger(value) && value >= min && value <= max) return value;
  return refuse(`${field} must be a whole number from ${min} to ${max}`);
}

function refuse(rule: string): never {
  throw new Fault('invalid_input', `${rule}.`);
}
