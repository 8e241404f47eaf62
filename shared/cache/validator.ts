import { sleep } from '../runtime/time.ts';
import type { ChangeSource } from './change-source.ts';
import { isBefore, VALID_MS } from './invalidation-log.ts';
import type { State, StateReader } from './state.ts';

const POLL_MS = 750;
const WAITS_MS = [25, 50, 100, 150, 200];
const MAX_REPAIRS = 3;

export interface Validated {
  state: State;
  isFresh: boolean;
}

/** Decides whether what Redis says is fresh, and so until when memory is. */
export class Validator {
  /** Until then, copies of the log's current generation are fresh. */
  validUntil = 0;
  #pollAt = 0;
  readonly states: StateReader;
  readonly source: ChangeSource;

  constructor(states: StateReader, source: ChangeSource) {
    this.states = states;
    this.source = source;
  }

  /** One command, unless Redis needs bringing up to date. `names` are those of the values and of their tags. */
  async read(keys: string[], names: string[], fromLeader: boolean): Promise<Validated> {
    const { log } = this.states;
    for (let [waits, repairs] = [0, 0]; ; ) {
      const knownBefore = log.position;
      const withLog = keys.length === 0;
      const state = await this.states.read(keys, { fromLeader: fromLeader || repairs > 0, withLog });
      const verdict = await this.source.verify(state, waits < WAITS_MS.length);
      if (verdict === 'stale') return { state, isFresh: false };
      if (verdict === 'busy') {
        await sleep(WAITS_MS[waits++] as number);
        continue;
      }
      if (verdict !== 'repaired') {
        this.#extendTrust(state);
        // A replica or a rolled-back Redis can lack a change that this instance has seen.
        const known = verdict === 'checked' ? log.position : knownBefore;
        const isBehind = state.position < known && log.hasChangedSince(state.version, names);
        if (!isBehind && state.version.generation >= 0) return { state, isFresh: true };
        if (isBehind) await this.source.catchUp(state);
      }
      if (++repairs > MAX_REPAIRS) return { state: { ...state, isOurs: false }, isFresh: false };
    }
  }

  /** Serverless has no timers between requests, so a memory hit checks the log before the trust runs out. */
  pollIfDue(now: number): void {
    if (isBefore(this.#pollAt, now)) return;
    const { runtime, redis } = this.states;
    this.#pollAt = now + POLL_MS;
    if (!redis.guard.shouldAvoid()) runtime.defer('checking the invalidation log', this.read([], [], false));
  }

  #extendTrust({ epoch, head, sentAt }: State): void {
    const { log, runtime } = this.states;
    if (epoch !== log.epoch || head > log.position) return;
    if (this.validUntil > sentAt + VALID_MS && isBefore(this.validUntil, runtime.now())) return;
    this.validUntil = sentAt + VALID_MS;
    this.#pollAt = sentAt + POLL_MS;
  }
}
