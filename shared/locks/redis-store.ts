import clock from '../redis/clock.lua';
import type { Redis } from '../redis/redis.ts';
import { Script } from '../redis/script.ts';
import { Fault } from '../runtime/fault.ts';
import { randomToken } from '../runtime/ids.ts';
import {
  type Busy,
  type Lease,
  LOCK_LIMITS,
  type LockMode,
  type LockStatus,
  type Lost,
  type Renewal,
  type Renewed,
} from './leases.ts';
import { type Answer, type Attempt, type LockStore, renewalOf } from './lock-store.ts';
import acquire from './lua/acquire.lua';
import forceRelease from './lua/force-release.lua';
import queue from './lua/queue.lua';
import release from './lua/release.lua';
import renew from './lua/renew.lua';
import state from './lua/state.lua';
import status from './lua/status.lua';
import turns from './lua/turns.lua';
import withdraw from './lua/withdraw.lua';

type PlaceReply = [ticket: number, waitersAhead: number, turnsAhead: string, turnMs: number, quietMs: number];
type AcquireReply =
  | [outcome: 'acquired', ttlMs: number, ...tokens: string[]]
  | [outcome: 'lost']
  | [outcome: 'other_mode']
  | [reason: Busy['reason'], remainingMs: number]
  | [reason: 'held', remainingMs: number, ...place: PlaceReply];
type EntryReply = [owner: string, leaseId: string, mode: LockMode, durationMs: number];

const ACQUIRE = new Script<AcquireReply>(clock, state, queue, turns, acquire);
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

  constructor(redis: Redis, rememberMs: number) {
    this.#redis = redis;
    this.#rememberMs = rememberMs;
  }

  async attempt(names: string[], attempt: Attempt & Partial<Vote>): Promise<Answer> {
    const { maxLeases, maxWaiters } = LOCK_LIMITS;
    const request = { ...attempt, maxLeases, maxWaiters };
    return answerOf(await this.#run(ACQUIRE, names, request, this.#marks(names, attempt)));
  }

  async renew(names: string[], renewal: Renewal): Promise<Renewed | Lost> {
    return renewalOf(await this.#run(RENEW, names, renewal));
  }

  async release(names: string[], lease: Lease): Promise<boolean> {
    return (await this.#run(RELEASE, names, lease, this.#marks(names, lease))) === 1;
  }

  async withdraw(name: string, { owner, leaseId, vote }: Lease & Vote): Promise<void> {
    await this.#run(WITHDRAW, [name], { owner, leaseId, vote });
  }

  async status(name: string): Promise<LockStatus> {
    const [fencingToken, leases, waiters] = await this.#run(STATUS, [name], {});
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

  #run<Reply>(script: Script<Reply>, names: string[], request: object, marks: string[] = []): Promise<Reply> {
    const keys = [...names.map((name) => this.#redis.key('locks', 'state', name)), ...marks];
    const json = JSON.stringify({ ...request, count: names.length, rememberMs: this.#rememberMs });
    return this.#redis.runWithResend(script, keys, [json]);
  }
}

function answerOf(reply: AcquireReply): Answer {
  if (reply[0] === 'lost') return { outcome: 'lost' };
  if (reply[0] === 'other_mode')
    throw new Fault('invalid_input', 'This leaseId is in use in another mode. Take a new one.');
  if (reply[0] === 'acquired') {
    const [outcome, ttlMs, ...tokens] = reply;
    return { outcome, ttlMs, tokens };
  }
  const busy: Busy = { outcome: 'busy', reason: reply[0], remainingMs: reply[1] };
  if (reply.length === 2) return busy;
  const [, , ticket, waitersAhead, turnsAhead, turnMs, quietMs] = reply;
  return { ...busy, place: { ticket, waitersAhead, turnsAhead: Number(turnsAhead), turnMs, quietMs } };
}
