import { Fault } from '../runtime/fault.ts';
import type { Busy, Lease, LockMode, LockStatus, Lost, Renewal } from './leases.ts';

/** What a caller asks for. */
export interface Attempt extends Renewal {
  mode: LockMode;
  permits?: number;
  nested?: boolean;
}

export interface Queueing {
  /** If refused: true takes or keeps a place in the queue, and false gives it up. */
  waits: boolean;
  /** From an earlier `Place`. It restores the place of a waiter that was too slow and taken for dead. */
  ticket?: number;
}

/** One try for a lease. */
export type Ask = (queueing: Queueing) => Promise<Answer>;

export interface Granted {
  outcome: 'acquired';
  /** One for each name. */
  tokens: string[];
  ttlMs: number;
  /** It was handed over, and no try for it can still reach the store. */
  isSettled?: boolean;
}

/** From this many turns ahead, a waiter in a brisk queue can tell the moment of its own. */
export const NEAR_TURNS = 4;

/** Where a waiter stands, and what it needs to guess when its turn will come. */
export interface Place {
  ticket: number;
  waitersAhead: number;
  /** How many times the lock has to change hands first. One permit of a semaphore counts as a fraction. */
  turnsAhead: number;
  /** How long the shorter of recent holds took; 0 if none is known. */
  turnMs: number;
  /** How long they took on average; 0 if none is known. */
  meanTurnMs: number;
  /** Since the lock last changed hands. */
  quietMs: number;
  /** Turns are short and even enough to tell when this waiter's will come. */
  isBrisk?: boolean;
}

export type Answer = Granted | Lost | (Busy & { place?: Place });

export interface LockStore {
  attempt(names: string[], attempt: Attempt & Queueing): Promise<Answer>;
  /** For all the tries of one wait, where the store has a cheaper way than `attempt`. */
  asker?(names: string[], attempt: Attempt): Ask | undefined;
  /** How long the lease now lasts: not above 0 if it is lost. */
  renew(names: string[], renewal: Renewal): Promise<number>;
  /** `isLast`: no other call will ever name this lease, so the store need not remember it. */
  release(names: string[], lease: Lease, isLast?: true): Promise<boolean>;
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
