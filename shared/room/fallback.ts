import { Pacer } from '../runtime/pacer.ts';
import { aheadOf, type State } from './state.ts';

/** A line waits this long for Redis, since the other instances may still reach it. */
const PATIENCE_MS = 3000;
/** The line moves a little slower than the door, so that those who are called need not compete for it. */
const LINE_PACE = 0.8;

/** Lets people in while Redis is out of reach. It goes on from the last state, as if every instance saw what it does. */
export class Fallback {
  readonly state: State;
  /** This instance's part of the rate. It saves up a second's worth. */
  readonly #door: Pacer;
  /** An estimate. It fades over a session's length, and each renewal adds the part of a session that it gave. */
  #inside: number;
  #at: number;
  /** For how long there has been a place. */
  #movedMs = 0;
  #hasLine: boolean;

  constructor(state: State, now: number) {
    const perSecond = (state.admitPerSecond * state.share) / state.instances;
    this.state = state;
    this.#door = new Pacer({ perSecond, burst: 1 + perSecond });
    [this.#inside, this.#at, this.#hasLine] = [state.inside, now, state.waiting > 0];
  }

  noteRenewal(addedMs: number, now: number): void {
    this.#advance(now);
    this.#inside += this.state.instances * Math.min(1, addedMs / this.state.terms.sessionMs);
  }

  admits(rank: number, hasTicket: boolean, now: number): boolean {
    const { state } = this;
    this.#advance(now);
    // An instance that has never reached Redis learns of the line from the tickets of others.
    this.#hasLine ||= hasTicket;
    const rate = state.admitPerSecond * state.share;
    const called = (LINE_PACE * rate * (this.#movedMs - (this.#hasLine ? PATIENCE_MS : 0))) / 1000;
    if (!this.#hasPlace(now) || aheadOf(state, rank) > called || !this.#door.take(now)) return false;
    this.#inside += state.instances;
    return true;
  }

  #hasPlace(now: number): boolean {
    const { controls, terms, instances, maxActive } = this.state;
    return !controls.isShut && now >= terms.opensAt && this.#inside + Math.min(instances, maxActive / 2) <= maxActive;
  }

  #advance(now: number): void {
    const elapsedMs = Math.max(0, now - this.#at);
    if (this.#hasPlace(this.#at)) this.#movedMs += elapsedMs;
    this.#inside *= Math.exp(-elapsedMs / this.state.terms.sessionMs);
    this.#at = now;
  }
}
