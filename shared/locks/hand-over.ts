import type { Redis } from '../redis/redis.ts';
import { ignoreOutage } from '../runtime/fault.ts';
import { type Answer, type Ask, type Attempt, NEAR_TURNS, type Place, type Queueing } from './lock-store.ts';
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

/** `wasResent`: the script was sent twice, and the first may still be on its way. */
export type Scripted = Answer & { wasResent: boolean };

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
export function handOverAsker(
  redis: Redis,
  clock: ServerClock,
  name: string,
  attempt: Attempt,
  script: (queueing: Queueing) => Promise<Scripted>,
): Ask {
  const { owner, leaseId, ttlMs } = attempt;
  let last: { place: Place; sentAt: number } | undefined;
  let scriptSentAt = 0;
  /** Scripts that may yet reach Redis. */
  let scriptsOut = 0;
  let readyUntil = 0;

  async function runScript(queueing: Queueing): Promise<Answer> {
    scriptSentAt = performance.now();
    scriptsOut++;
    const answer = await script(queueing);
    if (!answer.wasResent) scriptsOut--;
    return answer;
  }

  async function read(known: Place): Promise<Answer> {
    const sentAt = performance.now();
    const time = { latest: clock.latest(), estimate: clock.estimate() };
    const reading = acceptAndGet().catch(ignoreOutage);
    beReadyIfNear();
    const [accepted, value] = (await reading) ?? [];
    if (value !== undefined) clock.noteAnswer(sentAt);
    const answer = value ? standingIn(value, attempt, known.ticket, time) : undefined;
    if (answer !== undefined && (answer.outcome !== 'acquired' || accepted === 1)) return answer;
    // The lock is free, the place is lost, the lease may yet lapse, or the read failed: on to the script at once.
    const due = { ...known, waitersAhead: 0, turnsAhead: 0, meanTurnMs: 0, quietMs: 0 };
    return { outcome: 'busy', reason: 'held', remainingMs: 0, place: due };
  }

  /** Only a waiter that has said that it is ready can have an offer. */
  async function acceptAndGet(): Promise<[accepted: number, value: string | null]> {
    if (readyUntil === 0) return [0, await redis.command('GET', [stateKey(redis, name)])];
    return redis.inOrder([
      ['SREM', offersKey(redis, name), `${owner}\t${leaseId}`],
      ['GET', stateKey(redis, name)],
    ]);
  }

  function beReadyIfNear(): void {
    if (last === undefined) return;
    const { place, sentAt } = last;
    const now = performance.now();
    const dueInMs = place.turnsAhead * place.meanTurnMs - Math.min(place.quietMs, place.meanTurnMs) - (now - sentAt);
    if (dueInMs > NEAR_TURNS * place.meanTurnMs || now + Math.max(0, dueInMs) < readyUntil) return;
    readyUntil = now + readyMs(place);
    const key = readyKeys(redis, name)[place.ticket % READY_SLOTS] as string;
    // If this is lost, the release leaves the lock free, and a read shows that.
    redis.command('SET', [key, JSON.stringify({ owner, leaseId, ttlMs }), 'PX', readyMs(place)]).catch(() => {});
  }

  return async (queueing) => {
    const sentAt = performance.now();
    const known = last?.place;
    const canRead = queueing.waits && known?.isBrisk === true && sentAt - scriptSentAt < MAX_READING_MS;
    const answer = await (canRead ? read(known) : runScript(queueing));
    if (answer.outcome === 'acquired') return { ...answer, isSettled: canRead && scriptsOut === 0 };
    if (answer.outcome !== 'busy' || answer.place === undefined) return answer;
    // With nobody ahead, the release would come before the waiter could say that it is ready.
    const isBrisk = movesBriskly(answer.place) && (answer.place.waitersAhead > 0 || sentAt < readyUntil);
    const place = { ...answer.place, isBrisk };
    if (sentAt >= (last?.sentAt ?? 0)) last = { place, sentAt };
    if (isBrisk) beReadyIfNear();
    return { ...answer, place };
  };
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
