import { Fault } from '../runtime/fault.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { sleep } from '../runtime/time.ts';

/** Spaces out this instance's loads while Redis, which keeps the fleet's budget, is out of reach. */
export class LoadBudget {
  readonly #runtime: Runtime;
  #nextLoadAt = 0;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  async spend(maxWaitMs: number): Promise<void> {
    const { now, settings } = this.#runtime;
    const waitMs = Math.max(0, this.#nextLoadAt - now());
    if (waitMs > maxWaitMs) throw new Fault('overloaded', "This instance's budget of loads is spent.");
    this.#nextLoadAt = now() + waitMs + 1000 / settings.instanceLoadsPerSecond;
    if (waitMs > 0) await sleep(waitMs);
  }
}
