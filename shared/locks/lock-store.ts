import { Fault } from '../runtime/fault.ts';
import type { Busy, Lease, LockMode, LockStatus, Lost, Renewal, Renewed } from './leases.ts';

/** One try for a lease. */
export interface Attempt extends Renewal {
  mode: LockMode;
  permits?: number;
  nested?: boolean;
  /** If refused: true takes or keeps a place in the queue, and false gives it up. */
  waits: boolean;
  /** From an earlier `Place`. It restores the place of a waiter that was too slow and taken for dead. */
  ticket?: number;
}

export interface Granted {
  outcome: 'acquired';
  /** One for each name. */
  tokens: string[];
  ttlMs: number;
}

/** Where a waiter stands, and what it needs to guess when its turn will come. */
export interface Place {
  ticket: number;
  waitersAhead: number;
  /** How many times the lock has to change hands first. One permit of a semaphore counts as a fraction. */
  turnsAhead: number;
  /** How long the shorter of recent holds took; 0 if none is known. */
  turnMs: number;
  /** Since the lock last changed hands. */
  quietMs: number;
}

export type Answer = Granted | Lost | (Busy & { place?: Place });

export interface LockStore {
  attempt(names: string[], attempt: Attempt): Promise<Answer>;
  renew(names: string[], renewal: Renewal): Promise<Renewed | Lost>;
  release(names: string[], lease: Lease): Promise<boolean>;
  status(name: string): Promise<LockStatus>;
  forceRelease(name: string): Promise<void>;
  /** Only where nothing expires by itself. Returns the number of rows that it removed. */
  prune?(): Promise<number>;
  close(): Promise<void>;
}

/** For the stores that offer the mutex alone. Returns the one name. */
export function mutexName(store: string, names: string[], mode: LockMode = 'exclusive'): string {
  const [name] = names;
  if (name !== undefined && names.length === 1 && mode === 'exclusive') return name;
  throw new Fault(
    'invalid_input',
    `Locks on ${store} are exclusive and take one name. The rest needs the redis store.`,
  );
}

export function renewalOf(ttlMs: number): Renewed | Lost {
  return ttlMs > 0 ? { outcome: 'renewed', ttlMs } : { outcome: 'lost' };
}
