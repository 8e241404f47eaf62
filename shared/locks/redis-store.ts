import clock from '../redis/clock.lua';
import type { Redis } from '../redis/redis.ts';
import { Script } from '../redis/script.ts';
import { Fault } from '../runtime/fault.ts';
import { randomToken } from '../runtime/ids.ts';
import { canBeHandedOver, handOverAsker, offersKey, readyKeys, type Scripted, stateKey } from './hand-over.ts';
import { type Lease, LOCK_LIMITS, type LockMode, type LockStatus, type Renewal } from './leases.ts';
import type { Answer, Ask, Attempt, LockStore, Queueing } from './lock-store.ts';
import acquire from './lua/acquire.lua';
import forceRelease from './lua/force-release.lua';
import queue from './lua/queue.lua';
import release from './lua/release.lua';
import renew from './lua/renew.lua';
import state from './lua/state.lua';
import status from './lua/status.lua';
import turns from './lua/turns.lua';
import withdraw from './lua/withdraw.lua';
import { ServerClock } from './server-clock.ts';

type AcquireReply = (Answer & { clock?: number }) | { outcome: 'other_mode' };
type EntryReply = [owner: string, leaseId: string, mode: LockMode, durationMs: number];

const ACQUIRE = new Script<string>(clock, state, queue, turns, acquire);
const RENEW = new Script<number>(clock, state, renew);
const RELEASE = new Script<0 | 1>(clock, state, queue, release);
const WITHDRAW = new Script<null>(clock, state, withdraw);
const FORCE_RELEASE = new Script<null>(clock, state, forceRelease);
const STATUS = new Script<[token: string, leases: EntryReply[], waiters: EntryReply[]]>(clock, state, queue, status);

/** What RedLock adds to an attempt: an id by which to withdraw it, and one token for all of the servers. */
export interface Vote {
  vote: string;
  token: string;
}

/** Every mode on one Redis. Each method is one call. */
export class RedisStore implements LockStore {
  readonly #redis: Redis;
  readonly #rememberMs: number;
  readonly #clock = new ServerClock();

  constructor(redis: Redis, rememberMs: number) {
    // Any names may be locked together, so a cluster keeps them all in one slot.
    this.#redis = redis.tagged('locks');
    this.#rememberMs = rememberMs;
  }

  async attempt(names: string[], attempt: Attempt & Queueing & Partial<Vote> & { at?: number }): Promise<Scripted> {
    const { maxLeases, maxWaiters } = LOCK_LIMITS;
    const [marks, sentAt] = [this.#marks(names, attempt), performance.now()];
    const { reply, wasResent } = await this.#run(ACQUIRE, names, { ...attempt, maxLeases, maxWaiters }, marks);
    const answer: AcquireReply = JSON.parse(reply);
    if (answer.outcome === 'other_mode')
      throw new Fault('invalid_input', 'This leaseId is in use in another mode. Take a new one.');
    if (answer.clock !== undefined) this.#clock.noteReading(answer.clock, sentAt);
    return { ...answer, wasResent };
  }

  asker(names: string[], attempt: Attempt): Ask | undefined {
    if (!canBeHandedOver(names, attempt)) return undefined;
    return handOverAsker(this.#redis, this.#clock, names[0] as string, attempt, (queueing) =>
      this.attempt(names, { ...attempt, ...queueing, at: queueing.waits ? this.#clock.trusted() : undefined }),
    );
  }

  async renew(names: string[], renewal: Renewal): Promise<number> {
    return (await this.#run(RENEW, names, renewal)).reply;
  }

  async release(names: string[], lease: Lease, isLast?: true): Promise<boolean> {
    const slots = names.length === 1 ? readyKeys(this.#redis, names[0] as string) : [];
    const request = { ...lease, isLast, at: this.#clock.trusted() };
    const { reply, wasResent } = await this.#run(RELEASE, names, request, [...this.#marks(names, lease), ...slots]);
    // With no mark, a second run cannot tell that the first one found the lease.
    return reply === 1 || (isLast === true && wasResent);
  }

  async withdraw(name: string, { owner, leaseId, vote }: Lease & Vote): Promise<void> {
    await this.#run(WITHDRAW, [name], { owner, leaseId, vote });
  }

  async status(name: string): Promise<LockStatus> {
    const [fencingToken, leases, waiters] = (await this.#run(STATUS, [name], {})).reply;
    return {
      leases: leases.map(([owner, leaseId, mode, ttlMs]) => ({ owner, leaseId, mode, fencingToken, ttlMs })),
      waiters: waiters.map(([owner, leaseId, mode, waitedMs]) => ({ owner, leaseId, mode, waitedMs })),
    };
  }

  async forceRelease(name: string): Promise<void> {
    await this.#run(FORCE_RELEASE, [name], { id: randomToken() });
  }

  close(): Promise<void> {
    return this.#redis.close();
  }

  #marks(names: string[], { owner, leaseId }: Lease): string[] {
    return names.map((name) => this.#redis.key('locks', 'released', name, owner, leaseId));
  }

  async #run<Reply>(
    script: Script<Reply>,
    names: string[],
    request: object,
    moreKeys: string[] = [],
  ): Promise<{ reply: Reply; wasResent: boolean }> {
    const json = JSON.stringify({ ...request, count: names.length, rememberMs: this.#rememberMs });
    const states = names.map((name) => stateKey(this.#redis, name));
    const offers = names.map((name) => offersKey(this.#redis, name));
    let wasResent = false;
    const reply = await this.#redis.runWithResend(script, [...states, ...moreKeys, ...offers], [json], () => {
      wasResent = true;
    });
    return { reply, wasResent };
  }
}
