import { BULK } from '../../postgres/database.ts';
import { Fault, messageOf } from '../../runtime/fault.ts';
import { sleep } from '../../runtime/time.ts';
import type { Stores } from '../../stores.ts';
import type { Checkouts } from './checkouts.ts';
import type { Repayments } from './repayments.ts';
import type { Settlement } from './settlement.ts';

/** No round starts after this long, which leaves the other jobs their share of a scheduled run. */
const BUDGET_MS = 15_000;
/** Of each kind at once. Workers lets a request have six connections open. */
const ROUND_SIZE = 5;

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
  { checkouts, settlement, repayments }: { checkouts: Checkouts; settlement: Settlement; repayments: Repayments },
): Promise<Reconciled> {
  const { start } = await database.one<{ start: string }>('select to_json(now()) as start', [], BULK);
  const deadline = runtime.now() + BUDGET_MS;
  // Four fifths of the limit at most, as for pages.
  const roundMs = (ROUND_SIZE * 1250) / runtime.settings.stripeCallsPerSecond;
  const counts = { checkouts: 0, refunds: 0 };
  const errors: unknown[] = [];

  for (let isFull = true; isFull && runtime.now() < deadline; ) {
    const roundEnd = runtime.now() + roundMs;
    const due = await checkouts.takeDue(start, ROUND_SIZE);
    await Promise.all(due.map((checkout) => settlement.settle(checkout).catch((error) => errors.push(error))));
    const owed = await repayments.takeDue(start, ROUND_SIZE);
    await Promise.all(owed.map((repayment) => repayments.advance(repayment).catch((error) => errors.push(error))));
    counts.checkouts += due.length;
    counts.refunds += owed.length;
    isFull = due.length === ROUND_SIZE || owed.length === ROUND_SIZE;
    if (isFull) await sleep(Math.max(0, roundEnd - runtime.now()));
  }

  const [cause] = errors;
  if (cause instanceof Fault) {
    throw new Fault(cause.code, `${errors.length} payments are left for the next run. ${messageOf(cause)}`, { cause });
  }
  if (errors.length > 0) throw cause;
  return { ...counts, ...(await database.one<{ dueInMs: number | null }>(NEXT_DUE, [], BULK)) };
}
