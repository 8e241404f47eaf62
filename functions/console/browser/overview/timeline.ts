import { total } from '../kit/format.ts';
import type { Sample } from './vitals.ts';

export const STEP_SECONDS = 3;
export const STEPS = 40;
const STEP_MS = STEP_SECONDS * 1000;

/** Turns running totals, sampled at uneven times, into what was counted in each of the last `STEPS` steps. */
export class Timeline {
  readonly #samples: Sample[] = [];
  #present: Sample = { atMs: 0, counts: {} };

  /** The time of the newest sample that need not be fetched again. */
  get knownUntilMs(): number {
    return this.#samples.at(-1)?.atMs ?? 0;
  }

  add(history: Sample[], totals: Sample): void {
    this.#samples.push(...history.filter(({ atMs }) => atMs > this.knownUntilMs));
    this.#present = totals;
    while ((this.#samples[1]?.atMs ?? Infinity) < this.#startMs) this.#samples.shift();
  }

  /** Sums the counters whose names match. What grew between two samples is spread evenly over that time. */
  steps(names: RegExp): number[] {
    const sum = ({ counts }: Sample): number =>
      total(Object.entries(counts).map(([name, amount]) => (names.test(name) ? amount : 0)));
    const earlier = this.#samples.filter(({ atMs }) => atMs < this.#present.atMs);
    const spans = earlier.map((from, index) => {
      const to = earlier[index + 1] ?? this.#present;
      // Totals fall only when Redis has lost them.
      return { fromMs: from.atMs, toMs: to.atMs, perMs: Math.max(0, sum(to) - sum(from)) / (to.atMs - from.atMs) };
    });
    return Array.from({ length: STEPS }, (_, step) => {
      const beginsMs = this.#startMs + step * STEP_MS;
      const shares = spans.map(
        ({ fromMs, toMs, perMs }) =>
          perMs * Math.max(0, Math.min(toMs, beginsMs + STEP_MS) - Math.max(fromMs, beginsMs)),
      );
      return total(shares);
    });
  }

  /** Steps keep their places on the clock, so a bar keeps its height as it moves left. */
  get #startMs(): number {
    return (Math.floor(this.#present.atMs / STEP_MS) - STEPS) * STEP_MS;
  }
}
