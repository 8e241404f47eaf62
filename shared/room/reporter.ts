import type { Fleet } from '../redis/election.ts';
import { Batcher } from '../runtime/batcher.ts';
import { ignoreOutage } from '../runtime/fault.ts';
import { sleep } from '../runtime/time.ts';
import type { Terms } from './options.ts';
import { type Asker, exchange, type Replies, type Report, type State } from './state.ts';

/** How late a poll may be, with the time that its report takes, before those behind are called. */
const GRACE_MS = 5000;
/** From this many waiting, an instance calls Redis only every `GATHER_MS`, and those who are called share that call. */
const CROWD = 2000;
const GATHER_MS = 2000;
const SWEEP_MS = 100;
const MAX_NOTES = 20_000;
/** A reply counts as taking this long at most, and is counted then if it has not come. */
const MAX_REPLY_MS = 4000;
/** Assumed by an instance that has never reached Redis. */
const UNKNOWN_FLEET = 10;

/** One instance's exchanges with Redis. It gathers what the instance sees, and keeps the latest state of the room. */
export class Reporter {
  state: State;
  /** Whether the last exchange failed. */
  isCutOff = false;
  readonly #fleet: Fleet;
  readonly #name: string;
  readonly #terms: State['terms'];
  readonly #batcher: Batcher<Asker | undefined, number>;
  readonly #waiters = new Map<string, { rank: number; dueAt: number }>();
  readonly #sessions = new Map<string, number>();
  readonly #running = new Set<{ startedAt: number }>();
  #replies: Replies = { count: 0, failed: 0, totalMs: 0 };
  #reportedAt = Number.NEGATIVE_INFINITY;
  #plannedAt = 0;
  #timedAt = 0;
  #clockOffsetMs = 0;
  #uncrowdedAt = 0;

  constructor({ redis, runtime }: Fleet, { name, signer: _signer, ...terms }: Terms) {
    this.#fleet = { redis: redis.optional(), runtime };
    this.#name = name;
    this.#terms = terms;
    const counts = { at: 0, inside: 0, waiting: 0, admitted: 0, places: 0, stayedMs: 0, left: 0, censusAt: 0 };
    const line = { cursor: '0', marks: [], share: 1, instances: UNKNOWN_FLEET };
    this.state = { ...terms, ...counts, ...line, terms, controls: { changedAt: 0 } };
    const gathers = (): boolean => this.#gathers;
    this.#batcher = new Batcher(runtime, {
      what: 'The waiting room',
      run: (askers) => this.#exchange(askers),
      maxBatchSize: 3000,
      maxRunning: 1,
      maxPending: 30_000,
      timeoutMs: GATHER_MS + 2 * runtime.settings.timeoutMs,
      gatherFrom: 1,
      get gatherMs(): number {
        return gathers() ? GATHER_MS : 0;
      },
    });
  }

  /** Redis's clock. */
  now(): number {
    return this.#fleet.runtime.now() + this.#clockOffsetMs;
  }

  get isCrowded(): boolean {
    return this.state.waiting >= CROWD && this.now() - this.state.at < 3 * GATHER_MS;
  }

  /** When a crowd forms or the room opens, the door would stand idle if calls slowed before the called were on their way. */
  get #isSteady(): boolean {
    if (!this.isCrowded) return false;
    const now = this.now();
    return Math.min(now - this.#uncrowdedAt, Math.abs(now - this.#terms.opensAt)) > 3 * GATHER_MS;
  }

  get #gathers(): boolean {
    return this.#isSteady && !this.#fleet.runtime.freezes;
  }

  /** True once in each period in which nothing else has been reported. The caller must then report. */
  takeTurn(periodMs: number): boolean {
    const now = this.now();
    if (Math.abs(now - this.#reportedAt) < periodMs) return false;
    this.#reportedAt = now;
    return true;
  }

  /** In how many ms the visitor may come in: -1 if they must wait, and undefined without Redis. */
  ask(asker: Asker): Promise<number | undefined> {
    return this.#batcher.add(asker).catch(ignoreOutage);
  }

  /** Where timers run, a report waits until the next could begin, so that nothing that is noted is left unsent. */
  reportEvery(periodMs: number, now = this.now()): void {
    const { runtime } = this.#fleet;
    // In a crowd, one batch is opened as soon as the last has gone.
    const gathers = this.#gathers;
    const sinceMs = Math.abs(now - (runtime.freezes || gathers ? this.#reportedAt : this.#plannedAt));
    if (sinceMs < (gathers ? SWEEP_MS : periodMs)) return;
    this.#reportedAt = this.#plannedAt = now;
    const pause = runtime.freezes || gathers ? Promise.resolve() : sleep(Math.min(periodMs, 1000));
    const reporting = pause.then(() => this.#batcher.add(undefined));
    runtime.defer('reporting to the waiting room', reporting.catch(ignoreOutage));
  }

  noteWaiter(id: string, rank: number, backInMs: number): void {
    if (this.#waiters.size < MAX_NOTES) this.#waiters.set(id, { rank, dueAt: this.now() + backInMs + GRACE_MS });
  }

  noteSession(id: string, endsAt: number): void {
    if (this.#sessions.size < MAX_NOTES && endsAt > (this.#sessions.get(id) ?? 0)) this.#sessions.set(id, endsAt);
  }

  /** One request in a millisecond tells enough about the origin. */
  wantsTiming(): boolean {
    return this.now() !== this.#timedAt;
  }

  /** Call it as a request goes to the origin, and what it returns when the reply comes. */
  timeReply(): (hasFailed: boolean) => void {
    const request = { startedAt: this.now() };
    this.#timedAt = request.startedAt;
    if (this.#running.size < MAX_NOTES) this.#running.add(request);
    return (hasFailed) => this.#countReply(request, hasFailed);
  }

  #countReply(request: { startedAt: number }, hasFailed: boolean): void {
    if (!this.#running.delete(request)) return;
    this.#replies.count++;
    this.#replies.failed += Number(hasFailed);
    this.#replies.totalMs += Math.min(this.now() - request.startedAt, MAX_REPLY_MS);
  }

  /** It tries twice before it lets people in on its own judgement, beside instances that may still reach Redis. */
  #send(report: Report): ReturnType<typeof exchange> {
    const send = (): ReturnType<typeof exchange> => exchange(this.#fleet.redis, this.#name, report);
    return this.isCutOff ? send() : send().catch(() => sleep(SWEEP_MS).then(send));
  }

  async #exchange(batch: (Asker | undefined)[]): Promise<number[]> {
    const { runtime } = this.#fleet;
    for (const request of this.#running) {
      if (this.now() - request.startedAt >= MAX_REPLY_MS) this.#countReply(request, false);
    }
    const asking = batch.filter((asker) => asker !== undefined).sort((a, b) => Number(a.rank) - Number(b.rank));
    const [waiters, sessions, sentAt] = [[...this.#waiters], [...this.#sessions], runtime.now()];
    const report = {
      terms: this.#terms,
      known: { ...this.state, marks: undefined },
      asking,
      ranks: waiters.flatMap(([id, { rank }]) => [`${rank}`, id]),
      dues: waiters.flatMap(([id, { dueAt }]) => [`${dueAt}`, id]),
      sessions: sessions.flatMap(([id, endsAt]) => [`${endsAt}`, id]),
      replies: this.#replies,
      graceMs: GRACE_MS,
      leadMs: this.isCrowded ? 2 * GATHER_MS : 0,
      sweepEveryMs: this.#isSteady ? GATHER_MS : SWEEP_MS,
    };
    this.#waiters.clear();
    this.#sessions.clear();
    this.#replies = { count: 0, failed: 0, totalMs: 0 };
    this.#reportedAt = this.now();
    try {
      const { state = this.state, holdsMs } = await this.#send(report);
      [this.state, this.isCutOff] = [state, false];
      if (state.waiting < CROWD) this.#uncrowdedAt = state.at;
      // Redis read its clock between the sending and the reply. The offset moves no more than that demands.
      this.#clockOffsetMs = Math.min(Math.max(this.#clockOffsetMs, state.at - runtime.now()), state.at - sentAt);
      const holds = new Map<Asker | undefined, number | undefined>(asking.map((asker, at) => [asker, holdsMs[at]]));
      return batch.map((asker) => holds.get(asker) ?? -1);
    } catch (error) {
      if (!this.isCutOff) runtime.logFault(error, { during: 'reporting to the waiting room' });
      this.isCutOff = true;
      for (const [id, endsAt] of sessions) if (endsAt > this.now()) this.noteSession(id, endsAt);
      throw error;
    }
  }
}
