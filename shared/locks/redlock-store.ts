import { Fault } from '../runtime/fault.ts';
import { randomToken } from '../runtime/ids.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { Lease, LockStatus, Renewal } from './leases.ts';
import { type Answer, type Attempt, type Granted, type LockStore, mutexName } from './lock-store.ts';
import type { RedisStore } from './redis-store.ts';

/** The mutex on a majority of independent servers. It has no queue, since the servers would not agree on one. */
export class RedlockStore implements LockStore {
  readonly #servers: RedisStore[];
  readonly #majority: number;
  readonly #runtime: Runtime;

  constructor(servers: RedisStore[], runtime: Runtime) {
    this.#servers = servers;
    this.#majority = Math.floor(servers.length / 2) + 1;
    this.#runtime = runtime;
  }

  async attempt(names: string[], attempt: Attempt): Promise<Answer> {
    const name = mutexName('RedLock', names, attempt.mode);
    const ballot = { ...attempt, waits: false, vote: randomToken(), token: `${this.#runtime.now()}000` };
    const sentAt = performance.now();
    const votes = this.#servers.map((server) => server.attempt(names, ballot));
    const answers = await this.#collect(votes, ({ outcome }) => outcome);
    const grants = answers.filter((answer) => answer.outcome === 'acquired');
    const won = grants.length >= this.#majority;
    const ttlMs = won ? validityMs(Math.min(...grants.map(({ ttlMs }) => ttlMs)), sentAt) : 0;
    if (ttlMs > 0) return { outcome: 'acquired', ttlMs, tokens: [oldestToken(grants)] };

    const withdrawals = this.#servers.map(async (server, index) => {
      // A server that did not answer may have granted the lease all the same.
      const answer = await votes[index]?.catch(() => undefined);
      if (answer === undefined || answer.outcome === 'acquired') await server.withdraw(name, ballot);
    });
    const withdrawn = this.#collect(withdrawals);
    this.#requireMajority(answers);
    await withdrawn;
    if (won)
      throw new Fault('store_unavailable', 'The lease ran out before a majority of the RedLock servers granted it.');
    if (answers.some(({ outcome }) => outcome === 'lost')) return { outcome: 'lost' };
    const remainingMs = Math.max(...answers.map((answer) => (answer.outcome === 'busy' ? answer.remainingMs : 0)));
    return { outcome: 'busy', reason: 'held', remainingMs };
  }

  async renew(names: string[], renewal: Renewal): Promise<number> {
    const sentAt = performance.now();
    const answers = await this.#ask((server) => server.renew(names, renewal), Boolean);
    const renewed = answers.filter((ttlMs) => ttlMs > 0);
    if (renewed.length >= this.#majority) return validityMs(Math.min(...renewed), sentAt);
    if (this.#rulesOutMajority(answers.length - renewed.length)) return 0;
    throw new Fault('store_unavailable', 'The RedLock servers that could confirm the lease did not answer.');
  }

  async release(names: string[], lease: Lease): Promise<boolean> {
    const answers = await this.#ask((server) => server.release(names, lease));
    return answers.includes(true) && !this.#rulesOutMajority(answers.filter((released) => !released).length);
  }

  /** The leases that a majority knows of. */
  async status(name: string): Promise<LockStatus> {
    const idOf = ({ owner, leaseId }: Lease): string => JSON.stringify([owner, leaseId]);
    const answers = await this.#ask(
      (server) => server.status(name),
      ({ leases }) => leases.map(idOf).join(),
    );
    const copies = new Map<string, number>();
    const leases = answers
      .flatMap((answer) => answer.leases)
      .filter((lease) => {
        const count = (copies.get(idOf(lease)) ?? 0) + 1;
        copies.set(idOf(lease), count);
        return count === this.#majority;
      });
    return { leases, waiters: [] };
  }

  async forceRelease(name: string): Promise<void> {
    await this.#ask((server) => server.forceRelease(name));
  }

  async close(): Promise<void> {
    await Promise.all(this.#servers.map((server) => server.close()));
  }

  async #ask<T>(call: (server: RedisStore) => Promise<T>, verdictOf?: (answer: T) => unknown): Promise<T[]> {
    const answers = await this.#collect(this.#servers.map(call), verdictOf);
    this.#requireMajority(answers);
    return answers;
  }

  /** The answers so far, once a majority agree or all calls have ended: a slow minority delays nobody. */
  #collect<T>(calls: Promise<T>[], verdictOf: (answer: T) => unknown = String): Promise<T[]> {
    const answers: T[] = [];
    return new Promise((resolve) => {
      const counted = calls.map(async (call) => {
        const answer = await call;
        answers.push(answer);
        const agreeing = answers.filter((other) => verdictOf(other) === verdictOf(answer));
        if (agreeing.length >= this.#majority) resolve([...answers]);
      });
      this.#runtime.share(Promise.allSettled(counted)).then(() => resolve(answers));
    });
  }

  #rulesOutMajority(denials: number): boolean {
    return this.#servers.length - denials < this.#majority;
  }

  #requireMajority(answers: unknown[]): void {
    if (answers.length >= this.#majority) return;
    throw new Fault('store_unavailable', `Only ${answers.length} of ${this.#servers.length} RedLock servers answered.`);
  }
}

/** The shortest lease, less the time that the vote took, and 1% and 2 ms for clocks that drift. */
function validityMs(ttlMs: number, sentAt: number): number {
  return Math.floor(ttlMs * 0.99 - 2 - (performance.now() - sentAt));
}

/** On re-entry, a server that missed the first lease makes a new token. The others still have the first. */
function oldestToken(grants: Granted[]): string {
  return String(Math.min(...grants.map(({ tokens }) => Number(tokens[0]))));
}
