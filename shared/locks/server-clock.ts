const TRUSTED_FOR_MS = 3000;

/** What Redis's clock shows, going by a recent call that read it. Local times are from `performance.now()`. */
export class ServerClock {
  #reading = { shown: 0, sentAt: Number.NEGATIVE_INFINITY, roundTripMs: 0 };
  #shortestTripMs = 0;

  get isRecent(): boolean {
    return performance.now() - this.#reading.sentAt < TRUSTED_FOR_MS;
  }

  noteReading(shown: number, sentAt: number): void {
    this.#shortestTripMs = performance.now() - sentAt;
    this.#reading = { shown, sentAt, roundTripMs: this.#shortestTripMs };
  }

  noteAnswer(sentAt: number): void {
    this.#shortestTripMs = Math.min(this.#shortestTripMs, performance.now() - sentAt);
  }

  /** The clock shows no more than this. A reading is rounded down to a millisecond. */
  latest(): number {
    return this.#reading.shown + 1 + performance.now() - this.#reading.sentAt;
  }

  /** What a call that is sent now will find. If the reading took longer than calls do, it was held up on its way. */
  estimate(): number {
    const heldUpMs = this.#reading.roundTripMs - this.#shortestTripMs;
    return this.latest() - 0.5 - 0.8 * heldUpMs;
  }
}
