import { call } from '../../postgres/calls.ts';
import { BULK } from '../../postgres/database.ts';
import { Fault, messageOf } from '../../runtime/fault.ts';
import { sleep } from '../../runtime/time.ts';
import type { Link } from './link.ts';
import { checkPayment, type Payment } from './repayments.ts';
import { settleByName } from './settlement.ts';
import { sweep } from './sweep.ts';

/** Nothing starts after this long, which leaves the other jobs their share of a scheduled run. */
const BUDGET_MS = 15_000;
const SWEEP_MS = 3000;
/** Of each kind. */
const ROUND_SIZE = 5;
/** Work overlaps, or Stripe's latency would set the pace and not its rate limit. */
const MAX_RUNNING = 20;
/** A Worker's invocation has six connections, and the run itself needs one. */
const MAX_RUNNING_ON_WORKERS = 5;

const NEXT_DUE = `
  select ceil(extract(epoch from least(
    (select min(due_at) from breakwater.checkouts), (select min(due_at) from breakwater.stripe_checks)
  ) - now()) * 1000)::float as "dueInMs"`;

export interface Reconciled {
  checkouts: number;
  payments: number;
  dueInMs: number | null;
}

/** Does what a webhook that never came, or an instance that died, has left undone. One failure stops nothing else. */
export async function reconcile(link: Link): Promise<Reconciled> {
  const { database, runtime, turns } = link;
  const deadline = runtime.now() + BUDGET_MS;
  const maxRunning = runtime.closesSockets ? MAX_RUNNING_ON_WORKERS : MAX_RUNNING;
  const counts = { checkouts: 0, payments: 0 };
  const errors: unknown[] = [];
  const running = new Set<Promise<unknown>>();
  let hasTurns = true;

  async function begin(kind: keyof typeof counts, work: () => Promise<void>): Promise<void> {
    while (running.size >= maxRunning) await Promise.race(running);
    const ended: Promise<unknown> = turns
      .add(Math.max(0, Math.round(deadline - runtime.now())))
      .then(async (waitMs) => {
        hasTurns &&= waitMs !== null;
        if (waitMs === null) return;
        await sleep(waitMs).then(work);
        counts[kind]++;
      })
      .catch((error) => errors.push(error))
      .then(() => running.delete(ended));
    running.add(ended);
  }

  const isSwept = await sweep(link, runtime.now() + SWEEP_MS).catch((error) => errors.push(error));
  const { start } = await database.one<{ start: string }>('select to_json(now()) as start', [], BULK);
  try {
    for (let isFull = true; isFull && hasTurns && runtime.now() < deadline; ) {
      const pages = await call<string[]>(database, 'take_checkouts', [start, ROUND_SIZE], BULK);
      for (const id of pages) await begin('checkouts', () => settleByName(link, id));
      const payments = await call<Payment[]>(database, 'take_payments', [null, start, ROUND_SIZE], BULK);
      for (const payment of payments) await begin('payments', () => checkPayment(link, payment));
      isFull = pages.length === ROUND_SIZE || payments.length === ROUND_SIZE;
    }
  } finally {
    await Promise.all(running);
  }

  const [cause] = errors;
  if (cause instanceof Fault) {
    throw new Fault(cause.code, `${errors.length} payments are left for the next run. ${messageOf(cause)}`, { cause });
  }
  if (errors.length > 0) throw cause;
  const { dueInMs } = await database.one<{ dueInMs: number | null }>(NEXT_DUE, [], BULK);
  return { ...counts, dueInMs: isSwept ? dueInMs : 0 };
}
