import { PURCHASE } from '../../postgres/database.ts';
import { PATIENCE_MS } from '../../redis/election.ts';
import { Batcher } from '../../runtime/batcher.ts';
import { Fault } from '../../runtime/fault.ts';
import { sleep } from '../../runtime/time.ts';
import type { Decision, HoldRequest, ReserveRefusal } from '../decisions.ts';
import { reserve, type WantsSnapshot } from './reserve-statement.ts';
import type { SaleContext } from './sale-context.ts';
import type { SharedSnapshot } from './shared-snapshot.ts';
import type { Doubt } from './snapshot-memory.ts';

const MAX_BATCH_SIZE = 256;
const SLOW_LANE_PAUSE_MS = 500;
/** After a win that left this many units of an item, Redis is skipped for a second. */
const PLENTY_UNITS = 100;
const PLENTY_MS = 1000;

export type Lane = 'fast' | 'slow';

interface Waiting {
  request: HoldRequest;
  arrivedAt: number;
  answer: Decision | Doubt;
}

/**
 * One instance's way into one sale: the sold-out lease, then tickets in Redis, then PostgreSQL. Requests travel in
 * batches, one at a time, since the sale's row lock would queue a second one anyway.
 */
export class SaleGate {
  /** Polls share it. */
  readonly snapshot: SharedSnapshot;
  readonly #context: SaleContext;
  readonly #saleId: string;
  readonly #lanes: Record<Lane, Batcher<Waiting, Decision>>;
  #lastWin: { at: number; free: Record<string, number> } | undefined;

  constructor(context: SaleContext, snapshot: SharedSnapshot, saleId: string) {
    this.#context = context;
    this.snapshot = snapshot;
    this.#saleId = saleId;
    this.#lanes = {
      fast: this.#lane(20_000, (batch) => this.#admit(batch)),
      // It takes no tickets, and makes two statements a second at most.
      slow: this.#lane(2048, async (batch) => {
        await sleep(SLOW_LANE_PAUSE_MS);
        await this.#decide(this.#undecided(batch), 'if_leased');
      }),
    };
  }

  /** The answer for most of a crowd: from memory, or after one Redis command. Undefined if it has to go on to `add`. */
  refuse(request: HoldRequest): ReserveRefusal | undefined | Promise<ReserveRefusal | undefined> {
    const arrivedAt = this.#context.runtime.now();
    const answer = this.snapshot.judge(request, arrivedAt);
    if (answer !== 'unknown' || this.#hasPlenty(request)) return refusalIn(answer);
    return this.snapshot
      .read({ request, arrivedAt })
      .then((mayExist) => (mayExist ? refusalIn(this.snapshot.judge(request, arrivedAt)) : { outcome: 'not_found' }));
  }

  add(request: HoldRequest, lane: Lane): Promise<Decision> {
    const { runtime, database } = this.#context;
    const deciding = this.#lanes[lane].add({ request, arrivedAt: runtime.now(), answer: 'unknown' });
    // After a failure a caller waits only the usual deadline, though its statement may go on.
    return database.purchaseGuard.isFailing ? runtime.join(deciding, runtime.settings.timeoutMs, 'The sale') : deciding;
  }

  #lane(maxPending: number, decide: (batch: Waiting[]) => Promise<void>): Batcher<Waiting, Decision> {
    const { runtime, database } = this.#context;
    return new Batcher(runtime, {
      what: 'The sale',
      maxBatchSize: MAX_BATCH_SIZE,
      maxRunning: 1,
      maxPending,
      timeoutMs: PATIENCE_MS + runtime.settings.timeoutMs + (PURCHASE.timeoutMs ?? 0),
      run: async (batch) => {
        // Requests that have queued that long behind a failure share it, and do not each wait for their own.
        const isOverdue = runtime.now() - (batch[0] as Waiting).arrivedAt >= runtime.settings.timeoutMs;
        if (isOverdue && database.purchaseGuard.isFailing)
          throw new Fault('store_unavailable', 'PostgreSQL is not answering.');
        await decide(batch);
        return batch.map(({ answer }) => answer as Decision);
      },
    });
  }

  /** If any request is worth a statement, the rest of its batch rides along. */
  #admit(batch: Waiting[]): Promise<void> {
    let open = batch;
    const stillWaiting = (): HoldRequest[] => {
      open = this.#undecided(open);
      // A wrong guess of plenty costs one statement, which a win has paid for.
      const needsNoTicket = open.some(({ request, answer }) => answer === 'holder' || this.#hasPlenty(request));
      return needsNoTicket ? [] : open.map(({ request }) => request);
    };
    return this.snapshot.admit(stillWaiting, (isElected) => {
      if (isElected) return this.#decide(open, 'always');
      return this.#decide(open, open.every(({ answer }) => answer === 'holder') ? 'never' : 'if_leased');
    });
  }

  /** Refuses whom the lease refuses, and returns the others. */
  #undecided(batch: Waiting[]): Waiting[] {
    for (const waiting of batch) waiting.answer = this.snapshot.judge(waiting.request, waiting.arrivedAt);
    return batch.filter(({ answer }) => typeof answer === 'string');
  }

  #hasPlenty({ lines }: HoldRequest): boolean {
    const win = this.#lastWin;
    if (win === undefined || this.#context.runtime.now() - win.at > PLENTY_MS) return false;
    return lines.every(({ itemId, quantity }) => (win.free[itemId] ?? 0) >= quantity + PLENTY_UNITS);
  }

  async #decide(batch: Waiting[], wantsSnapshot: WantsSnapshot): Promise<void> {
    if (batch.length === 0) return;
    const askedAt = this.#context.runtime.now();
    const requests = batch.map(({ request }) => request);
    const verdict = await this.snapshot.run(wantsSnapshot === 'always', (refusedFromMemory) =>
      reserve(this.#context, this.#saleId, requests, { refusedFromMemory, wantsSnapshot }),
    );
    const hasWon = verdict?.decisions.some(({ outcome }) => outcome === 'held');
    this.#lastWin = verdict?.free && hasWon ? { at: askedAt, free: verdict.free } : undefined;
    for (const [index, waiting] of batch.entries()) {
      const decision = verdict?.decisions[index] ?? { outcome: 'not_found' };
      waiting.answer = decision.outcome === 'kept' ? { ...decision, outcome: 'queue_required' } : decision;
    }
  }
}

function refusalIn(answer: ReserveRefusal | Doubt): ReserveRefusal | undefined {
  return typeof answer === 'string' ? undefined : answer;
}
