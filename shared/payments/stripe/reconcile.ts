import { BULK } from '../../postgres/database.ts';
import { Fault, messageOf } from '../../runtime/fault.ts';
import { sleep } from '../../runtime/time.ts';
import type { Stores } from '../../stores.ts';
import type { Checkout, Checkouts } from './checkouts.ts';
import { callGapMs } from './client.ts';
import type { Repayments } from './repayments.ts';
import type { SettlementQueue } from './settlement-queue.ts';

/** No round starts after this long, which leaves the other jobs their share of a scheduled run. */
const BUDGET_MS = 15_000;
/** Of each kind. */
const ROUND_SIZE = 5;
/** Rounds overlap, or Stripe's latency would set the pace and not its rate limit. */
const MAX_RUNNING = 20;

const NEXT_DUE = `
  select ceil(extract(epoch from least(
    (select min(due_at) from breakwater.checkouts), (select min(due_at) from breakwater.refunds)
  ) - now()) * 1000)::float as "dueInMs"`;

export interface Reconciled {
  checkouts: number;
  refunds: number;
  dueInMs: number | null;
}

/** Does what a webhook that never came, or an instance that died, has left undone. One failure stops nothing else. */
export async function reconcile(
  { database, runtime }: Stores,
  { checkouts, queue, repayments }: { checkouts: Checkouts; queue: SettlementQueue; repayments: Repayments },
): Promise<Reconciled> {
  const { start } = await database.one<{ start: string }>('select to_json(now()) as start', [], BULK);
  const deadline = runtime.now() + BUDGET_MS;
  const roundMs = ROUND_SIZE * callGapMs(runtime.settings);
  const counts = { checkouts: 0, refunds: 0 };
  const errors: unknown[] = [];
  const running = new Set<Promise<unknown>>();
  let hasTurns = true;

  async function settle(checkout: Checkout): Promise<void> {
    if (await queue.settleWithin(deadline - runtime.now(), checkout)) counts.checkouts++;
    else hasTurns = false;
  }

  function begin(work: Promise<unknown>): void {
    const ended: Promise<unknown> = work.catch((error) => errors.push(error)).then(() => running.delete(ended));
    running.add(ended);
  }

  try {
    for (let isFull = true; isFull && runtime.now() < deadline; ) {
      const roundEnd = runtime.now() + roundMs;
      const due = hasTurns ? await checkouts.takeDue(start, ROUND_SIZE) : [];
      for (const checkout of due) begin(settle(checkout));
      const owed = await repayments.takeDue(start, ROUND_SIZE);
      for (const repayment of owed) begin(repayments.advance(repayment));
      counts.refunds += owed.length;
      isFull = due.length === ROUND_SIZE || owed.length === ROUND_SIZE;
      while (running.size >= MAX_RUNNING) await Promise.race(running);
      if (isFull) await sleep(Math.max(0, roundEnd - runtime.now()));
    }
  } finally {
    await Promise.all(running);
  }

  const [cause] = errors;
  if (cause instanceof Fault) {
    throw new Fault(cause.code, `${errors.length} payments are left for the next run. ${messageOf(cause)}`, { cause });
  }
  if (errors.length > 0) throw cause;
  return { ...counts, ...(await database.one<{ dueInMs: number | null }>(NEXT_DUE, [], BULK)) };
}
