import type { Redis } from '../redis/redis.ts';
import { ignoreOutage } from '../runtime/fault.ts';
import { type Answer, type Attempt, NEAR_TURNS, type Place, type Queueing } from './lock-store.ts';
import type { ServerClock } from './server-clock.ts';

/** Neighbours in a queue have different slots: see `ticket_after` in lua/queue.lua. */
const READY_SLOTS = 8;
/** A waiter says that it is ready for a few turns only, since a later one will need its slot. */
const READY_TURNS = 7;
const MIN_READY_MS = 100;
/** Slower turns leave time to poll with the script. */
const MAX_TURN_MS = 70;
/** Only the script keeps a waiter's place, which lapses after 1.4 s, and the next poll may be 400 ms away. */
const MAX_READING_MS = 700;
/** A waiter learns of its lease a little after it began, which must be a small part of it. */
const MIN_TTL_MS = 1000;

/** The first line of a name's value: see lua/state.lua. */
interface StoredLock {
  token: string;
  /** Redis's Lua writes an empty list as an object. */
  leases: Record<number, { owner: string; leaseId: string; expiresAt: number }>;
  changedAt: number;
  turnMs: number;
  meanTurnMs?: number;
}

export interface Scripted {
  answer: Answer;
  /** The script was sent twice, and the first may still be on its way. */
  wasResent: boolean;
}

export function stateKey(redis: Redis, name: string): string {
  return redis.key('locks', 'state', name);
}

/** Where waiters say that they are ready, for a release to read. */
export function readyKeys(redis: Redis, name: string): string[] {
  return Array.from({ length: READY_SLOTS }, (_, slot) => redis.key('locks', 'ready', name, String(slot)));
}

/** The leases that were handed over and are not yet accepted: see `has_lapsed` in lua/state.lua. */
export function offersKey(redis: Redis, name: string): string {
  return redis.key('locks', 'offers', name);
}

export function canBeHandedOver(names: string[], { mode, ttlMs }: Attempt): boolean {
  return names.length === 1 && mode === 'exclusive' && ttlMs >= MIN_TTL_MS;
}

/**
 * One wait for a mutex. While the queue moves briskly, a poll is a plain read in place of a script. Shortly before
 * its turn the waiter says that it is ready, and the release ahead of it then offers it the lease. From then
 * on each poll accepts the offer, if there is one, so a waiter that has died never becomes a holder.
 */
export class HandOverWait {
  readonly #redis: Redis;
  readonly #clock: ServerClock;
  readonly #name: string;
  readonly #attempt: Attempt;
  readonly #script: (queueing: Queueing) => Promise<Scripted>;
  #last: { place: Place; sentAt: number } | undefined;
  #scriptSentAt = 0;
  /** Scripts that may yet reach Redis. */
  #scriptsOut = 0;
  #readyUntil = 0;

  constructor(
    redis: Redis,
    clock: ServerClock,
    name: string,
    attempt: Attempt,
    script: (queueing: Queueing) => Promise<Scripted>,
  ) {
    this.#redis = redis;
    this.#clock = clock;
    this.#name = name;
    this.#attempt = attempt;
    this.#script = script;
  }

  async ask(queueing: Queueing): Promise<Answer> {
    const sentAt = performance.now();
    const last = this.#last?.place;
    const canRead = queueing.waits && last?.isBrisk === true && sentAt - this.#scriptSentAt < MAX_READING_MS;
    const answer = await (canRead ? this.#read(last) : this.#runScript(queueing));
    if (answer.outcome === 'acquired') return { ...answer, isSettled: canRead && this.#scriptsOut === 0 };
    if (answer.outcome !== 'busy' || answer.place === undefined) return answer;
    // With nobody ahead, the release would come before the waiter could say that it is ready.
    const isBrisk = movesBriskly(answer.place) && (answer.place.waitersAhead > 0 || sentAt < this.#readyUntil);
    const place = { ...answer.place, isBrisk };
    if (sentAt >= (this.#last?.sentAt ?? 0)) this.#last = { place, sentAt };
    if (isBrisk) this.#beReadyIfNear();
    return { ...answer, place };
  }

  async #runScript(queueing: Queueing): Promise<Answer> {
    this.#scriptSentAt = performance.now();
    this.#scriptsOut++;
    const { answer, wasResent } = await this.#script(queueing);
    if (!wasResent) this.#scriptsOut--;
    return answer;
  }

  async #read(last: Place): Promise<Answer> {
    const sentAt = performance.now();
    const clock = { latest: this.#clock.latest(), estimate: this.#clock.estimate() };
    const reading = this.#acceptAndGet().catch(ignoreOutage);
    this.#beReadyIfNear();
    const [accepted, value] = (await reading) ?? [];
    if (value !== undefined) this.#clock.noteAnswer(sentAt);
    const answer = value ? standingIn(value, this.#attempt, last.ticket, clock) : undefined;
    if (answer !== undefined && (answer.outcome !== 'acquired' || accepted === 1)) return answer;
    // The lock is free, the place is lost, the lease may yet lapse, or the read failed: on to the script at once.
    const due = { ...last, waitersAhead: 0, turnsAhead: 0, meanTurnMs: 0, quietMs: 0 };
    return { outcome: 'busy', reason: 'held', remainingMs: 0, place: due };
  }

  /** Only a waiter that has said that it is ready can have an offer. */
  async #acceptAndGet(): Promise<[accepted: number, value: string | null]> {
    const key = stateKey(this.#redis, this.#name);
    if (this.#readyUntil === 0) return [0, await this.#redis.command('GET', [key])];
    const { owner, leaseId } = this.#attempt;
    return this.#redis.inOrder([
      ['SREM', offersKey(this.#redis, this.#name), `${owner}\t${leaseId}`],
      ['GET', key],
    ]);
  }

  #beReadyIfNear(): void {
    if (this.#last === undefined) return;
    const { place, sentAt } = this.#last;
    const now = performance.now();
    const dueInMs = place.turnsAhead * place.meanTurnMs - Math.min(place.quietMs, place.meanTurnMs) - (now - sentAt);
    if (dueInMs > NEAR_TURNS * place.meanTurnMs || now + Math.max(0, dueInMs) < this.#readyUntil) return;
    this.#readyUntil = now + readyMs(place);
    const { owner, leaseId, ttlMs } = this.#attempt;
    const key = readyKeys(this.#redis, this.#name)[place.ticket % READY_SLOTS] as string;
    // If this is lost, the release leaves the lock free, and a read shows that.
    this.#redis.command('SET', [key, JSON.stringify({ owner, leaseId, ttlMs }), 'PX', readyMs(place)]).catch(() => {});
  }
}

function readyMs({ meanTurnMs }: Place): number {
  return Math.max(MIN_READY_MS, Math.ceil(READY_TURNS * meanTurnMs));
}

function movesBriskly(place: Place): boolean {
  return place.meanTurnMs > 0 && place.meanTurnMs <= MAX_TURN_MS && place.quietMs < readyMs(place) / 2;
}

function standingIn(
  value: string,
  attempt: Attempt,
  ticket: number,
  { latest, estimate }: { latest: number; estimate: number },
): Answer | undefined {
  const { owner, leaseId, ttlMs } = attempt;
  const [json = '', ...queue] = value.split('\n');
  const { token, leases, changedAt, turnMs, meanTurnMs = 0 }: StoredLock = JSON.parse(json);
  const holders = Object.values(leases);
  const remainingMs = Math.floor(Math.max(latest, ...holders.map(({ expiresAt }) => expiresAt)) - latest);
  if (holders.some((lease) => lease.owner === owner && lease.leaseId === leaseId)) {
    const isFresh = holders.length === 1 && remainingMs > 0.9 * ttlMs;
    return isFresh ? { outcome: 'acquired', tokens: [token], ttlMs: Math.min(ttlMs, remainingMs) } : undefined;
  }
  const waitersAhead = queue.findIndex((line) => line.endsWith(`\t${owner}\t${leaseId}`));
  const turnsAhead = waitersAhead + Math.min(1, holders.length);
  if (waitersAhead < 0 || turnsAhead === 0) return undefined;
  const place = { ticket, waitersAhead, turnsAhead, turnMs, meanTurnMs, quietMs: Math.max(0, estimate - changedAt) };
  return { outcome: 'busy', reason: 'held', remainingMs, place };
}
