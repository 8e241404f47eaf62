const TRUSTED_FOR_MS = 3000;

/** What Redis's clock shows, going by a recent call that read it. Local times are from `performance.now()`. */
export class ServerClock {
  #reading = { shown: 0, sentAt: Number.NEGATIVE_INFINITY, roundTripMs: 0 };
  #shortestTripMs = Number.POSITIVE_INFINITY;

  /** The estimate, if it is good enough to stand for the clock. A slow reading may be off by all of its delay. */
  trusted(): number | undefined {
    const { sentAt, roundTripMs } = this.#reading;
    const isGood = performance.now() - sentAt < TRUSTED_FOR_MS && roundTripMs < 1.3 * this.#shortestTripMs + 1.5;
    return isGood ? this.estimate() : undefined;
  }

  noteReading(shown: number, sentAt: number): void {
    const roundTripMs = performance.now() - sentAt;
    const isBetter = this.trusted() === undefined || roundTripMs < this.#reading.roundTripMs;
    if (isBetter) this.#reading = { shown, sentAt, roundTripMs };
    this.noteAnswer(sentAt);
  }

  /** The shortest trip creeps up, in case Redis has moved further away. */
  noteAnswer(sentAt: number): void {
    this.#shortestTripMs = Math.min(1.01 * this.#shortestTripMs, performance.now() - sentAt);
  }

  /** The clock shows no more than this. A reading is rounded down to a millisecond. */
  latest(): number {
    return this.#reading.shown + 1 + performance.now() - this.#reading.sentAt;
  }

  /** What a call that is sent now will find. If the reading took longer than calls do, it was held up on its way. */
  estimate(): number {
    const heldUpMs = Math.max(0, this.#reading.roundTripMs - this.#shortestTripMs);
    return this.latest() - 0.5 - 0.8 * heldUpMs;
  }
}
