import { type Database, PURCHASE } from '../postgres/database.ts';
import { Fault } from '../runtime/fault.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { Decision, HoldRequest } from './decisions.ts';
import type { SaleContext } from './sale-context.ts';
import type { Taken } from './snapshot.ts';
import { call } from './statements.ts';

/** `if_leased`: only if the batch meets a refusal that a sold-out lease then covers. */
export type WantsSnapshot = 'always' | 'if_leased' | 'never';

interface GateState {
  refusedFromMemory: number;
  wantsSnapshot: WantsSnapshot;
}

/** PostgreSQL's answer to a batch of requests. */
export interface Verdict {
  decisions: Decision[];
  /** The units left of each item that the batch named. Null if it named no real one. */
  free: Record<string, number> | null;
  taken: Taken | null;
}

/** What the statement may wait for the sale's lock, on top of the usual deadline. */
const LOCK_WAIT_MS = 1000;

/**
 * Puts one sale's requests to PostgreSQL, and gives up early if it hangs. That is safe: whether or not the
 * statement was committed, a repeat with the same key ends in one hold.
 */
export class ReserveStatement {
  readonly #database: Database;
  readonly #runtime: Runtime;
  readonly #saleId: string;
  readonly #timeoutMs: number;
  #isFailing = false;

  constructor({ database, runtime }: SaleContext, saleId: string) {
    this.#database = database;
    this.#runtime = runtime;
    this.#saleId = saleId;
    this.#timeoutMs = runtime.settings.timeoutMs;
  }

  /** Null if there is no such sale. */
  async run(requests: HoldRequest[], gate: GateState): Promise<Verdict | null> {
    const values = [this.#saleId, JSON.stringify(requests), JSON.stringify(gate)];
    // After a failure, a database that hangs fails this quickly, and one that was only slow gets longer.
    if (this.#isFailing) await this.#database.query('select 1', [], { ...PURCHASE, timeoutMs: this.#timeoutMs });
    const options = this.#isFailing ? PURCHASE : { ...PURCHASE, timeoutMs: this.#timeoutMs + LOCK_WAIT_MS };
    try {
      const verdict = await call<Verdict | null>(this.#database, 'reserve', values, options);
      this.#isFailing = false;
      return verdict;
    } catch (error) {
      this.#isFailing = true;
      throw error;
    }
  }

  /** After a failure a caller waits only the usual deadline, though its statement may go on. */
  waitFor<Result>(deciding: Promise<Result>): Promise<Result> {
    return this.#isFailing ? this.#runtime.join(deciding, this.#timeoutMs, 'The sale') : deciding;
  }

  /** Requests that have queued that long behind a failure share it, and do not each wait for their own. */
  refuseOverdue(waitedMs: number): void {
    if (this.#isFailing && waitedMs >= this.#timeoutMs)
      throw new Fault('store_unavailable', 'PostgreSQL is not answering.');
  }
}
