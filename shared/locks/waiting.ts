import { type Answer, type Ask, NEAR_TURNS, type Place } from './lock-store.ts';

/** With the 1.4 s for which queue.lua keeps a silent waiter, this bounds the delay from dead waiters. */
const MAX_GAP_MS = 400;
const MAX_GAP_AT_FRONT_MS = 100;
const MIN_GAP_MS = 1;
/** Near its turn a waiter overlaps its polls, so that one reaches the store just after the release. */
const POLLS_PER_ROUND_TRIP = 3;

export interface Polled {
  answer: Answer;
  sentAt: number;
}

/** Asks until the answer is final. Over HTTP no store can call back, so the speed of a hand-over is in the timing. */
export async function waitForTurn(ask: Ask, waitMs: number, signal?: AbortSignal): Promise<Polled> {
  const startedAt = performance.now();
  const deadline = startedAt + waitMs;
  const polls = new Polls(ask, signal);
  polls.send(waitMs > 0);
  for (;;) {
    const newest = polls.newest();
    if (newest === undefined) {
      await polls.nextAnswer();
      continue;
    }
    const { answer, sentAt } = newest;
    if (answer.outcome !== 'busy' || answer.reason !== 'held' || polls.finished) return newest;

    const gapMs = answer.place
      ? gapInQueue(answer.place, polls.lastSentAt - sentAt, polls.roundTripMs)
      : gapWithoutQueue(sentAt - startedAt, polls.roundTripMs);
    const dueAt = Math.min(polls.lastSentAt + gapMs, deadline);
    const now = performance.now();
    // The last poll gives up the place, so it goes alone: an earlier one that came after it would queue again.
    const isLast = Math.max(dueAt, now) >= deadline;
    if (polls.inFlight >= (isLast ? 1 : pollsAtOnce(answer.place))) await polls.nextAnswer();
    else if (dueAt - now >= 0.5) await polls.nextAnswer(Math.round(dueAt - now));
    else polls.send(!isLast);
  }
}

/** In a brisk queue the first or the second poll mostly finds the lease, and a third would only be billed. */
function pollsAtOnce(place: Place | undefined): number {
  if (place === undefined) return 1;
  return place.isBrisk ? 2 : POLLS_PER_ROUND_TRIP;
}

/** Sleeps through most of the expected wait, polls fast when the turn is due, and backs off once it is overdue. */
function gapInQueue(place: Place, ageMs: number, measuredMs: number): number {
  if (place.isBrisk) return gapInBriskQueue(place, ageMs, measuredMs);
  // A turn takes at least a round trip, so a longer measurement was a fluke. To oversleep stalls the whole queue.
  const turnMs = place.turnMs || measuredMs / 2;
  const roundTripMs = Math.min(measuredMs, turnMs);
  const dueInMs = place.turnsAhead * turnMs - Math.min(place.quietMs, turnMs) - ageMs;
  const overdueMs = place.quietMs - turnMs;
  const shortestMs = Math.max(MIN_GAP_MS, roundTripMs / POLLS_PER_ROUND_TRIP) * Math.max(1, place.waitersAhead);
  const longestMs = place.waitersAhead === 0 ? MAX_GAP_AT_FRONT_MS : MAX_GAP_MS;
  return Math.min(longestMs, Math.max(shortestMs, dueInMs * 0.8, overdueMs / 4));
}

/** Turns are even, so one look shortly before the turn is enough to time the polls that catch it. */
function gapInBriskQueue({ turnsAhead, meanTurnMs, quietMs }: Place, ageMs: number, measuredMs: number): number {
  const dueInMs = turnsAhead * meanTurnMs - Math.min(quietMs, meanTurnMs) - ageMs;
  // The look must be answered by then, which takes most of a turn.
  const earlyMs = dueInMs > NEAR_TURNS * meanTurnMs ? Math.max(1.2 * meanTurnMs, 0.08 * dueInMs) : 0;
  const shortestMs = Math.max(MIN_GAP_MS, Math.min(measuredMs, meanTurnMs) / POLLS_PER_ROUND_TRIP);
  const overdueMs = quietMs - meanTurnMs;
  return Math.min(MAX_GAP_MS, Math.max(shortestMs * Math.max(1, turnsAhead - 1.5), dueInMs - earlyMs, overdueMs / 4));
}

/** Random, so that contenders who split a vote or collide do not meet again. */
function gapWithoutQueue(waitedMs: number, roundTripMs: number): number {
  return roundTripMs + (0.5 + Math.random()) * Math.min(MAX_GAP_AT_FRONT_MS, 10 + waitedMs / 4);
}

/** The polls of one waiter, whose answers may come back in any order. */
class Polls {
  inFlight = 0;
  lastSentAt = 0;
  /** The shortest seen, since the first call may also have opened a connection. */
  roundTripMs = Number.POSITIVE_INFINITY;
  /** The poll that gave up the place has been answered. */
  finished = false;
  readonly #ask: Ask;
  readonly #signal: AbortSignal | undefined;
  #newest: Polled | undefined;
  #ticket: number | undefined;
  #failure: { error: unknown } | undefined;
  #wake = (): void => {};

  constructor(ask: Ask, signal: AbortSignal | undefined) {
    this.#ask = ask;
    this.#signal = signal;
  }

  /** Throws once the caller has aborted, or a poll has failed and none has won. */
  newest(): Polled | undefined {
    this.#signal?.throwIfAborted();
    if (this.#failure && this.#newest?.answer.outcome !== 'acquired') throw this.#failure.error;
    return this.#newest;
  }

  send(waits: boolean): void {
    const sentAt = performance.now();
    this.lastSentAt = sentAt;
    this.inFlight++;
    this.#ask({ waits, ticket: this.#ticket })
      .then((answer) => this.#record({ answer, sentAt }, waits))
      .catch((error: unknown) => {
        this.#failure = { error };
      })
      .finally(() => {
        this.inFlight--;
        this.#wake();
      });
  }

  /** Also returns on an abort, and when the time is up. */
  async nextAnswer(timeoutMs?: number): Promise<void> {
    const woken = new Promise<void>((resolve) => {
      this.#wake = resolve;
    });
    const timer = timeoutMs === undefined ? undefined : setTimeout(this.#wake, timeoutMs);
    this.#signal?.addEventListener('abort', this.#wake);
    await woken;
    clearTimeout(timer);
    this.#signal?.removeEventListener('abort', this.#wake);
  }

  #record(polled: Polled, waits: boolean): void {
    const { answer, sentAt } = polled;
    this.roundTripMs = Math.min(this.roundTripMs, performance.now() - sentAt);
    this.finished = !waits;
    if (answer.outcome === 'busy') this.#ticket ??= answer.place?.ticket;
    const known = this.#newest;
    const supersedes = known?.answer.outcome === 'busy' && (answer.outcome !== 'busy' || sentAt >= known.sentAt);
    if (known === undefined || supersedes) this.#newest = polled;
  }
}
