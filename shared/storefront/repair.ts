import { Election, type Fleet, type Turn } from '../redis/election.ts';
import { Fault } from '../runtime/fault.ts';
import { SharedCalls } from '../runtime/shared-call.ts';

interface Repair<Value> {
  what: string;
  lock: string;
  /** For how long one instance may work on it before another takes over. */
  termMs: number;
  /** Undefined if it needs rebuilding. */
  get(): Promise<Value | undefined>;
  rebuild(): Promise<Value>;
}

/** Brings back something large that Redis derives from PostgreSQL. Only the elected instance may, however slow. */
export function sharedRepair<Value>(fleet: Fleet, repair: Repair<Value>): () => Promise<Value> {
  const { what, lock, termMs, get, rebuild } = repair;
  const { timeoutMs } = fleet.runtime.settings;
  const patienceMs = 2000 + timeoutMs;
  const election = new Election(fleet, { termMs, patienceMs });
  const deadlineMs = patienceMs + 2 * timeoutMs;
  const calls = new SharedCalls<Value>(fleet.runtime, what, deadlineMs);

  async function load(turn: Turn): Promise<Value> {
    if (turn !== 'elected') throw new Fault('overloaded', `${what} is still under way on another instance.`);
    // The last to be elected may have finished just before this one stood.
    const value = (await get()) ?? (await rebuild());
    await election.resign(lock);
    return value;
  }

  const attempt = (): Promise<Value> => election.getOrLoad({ get, lock: () => lock, load });
  // A rebuild may go on for longer than a reader should wait.
  return () => fleet.runtime.join(calls.runNext(lock, attempt), deadlineMs, what);
}
