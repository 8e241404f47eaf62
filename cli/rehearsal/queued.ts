import { createClient } from '../../shared/client/client.ts';
import type { Entry } from '../../shared/queue/entry-schema.ts';
import { sleep } from '../../shared/runtime/time.ts';
import type { SaleStatus } from '../../shared/sales/sale-schema.ts';
import { checkDraw } from '../draw-check.ts';
import {
  asShopper,
  faultsOf,
  HOUR_SECONDS,
  hoursFromNow,
  ONE_UNIT,
  type Plan,
  type Rush,
  scratchSale,
  sendStep,
  shortfall,
} from './steps.ts';

/** The polls use this many tickets in turn, since a million would fill the memory. */
const TICKETS_KEPT = 10_000;
const WATCH_EVERY_MS = 200;

export function queuedSale(units: number, state: 'upcoming' | 'open'): object {
  const queue = { offerSeconds: HOUR_SECONDS, offersPerSecond: 1000 };
  return { ...scratchSale(units), startsAt: hoursFromNow(state === 'open' ? -1 : 1), queue };
}

/** The crowd enters before the start and polls; then the winners read their offers, which must follow the draw. */
export async function rehearseQueue(plan: Plan): Promise<Rush> {
  const { api, saleId, shoppers, units } = plan;
  const shopperOf = new Map<string, number>();
  const tickets: string[] = [];
  const entering = await sendStep('Enter', plan, {
    total: shoppers,
    request: (index) => ({
      method: 'POST',
      path: `/v1/sales/${saleId}/entries`,
      headers: asShopper(plan, index),
      body: ONE_UNIT,
    }),
    onReply({ status, text }, index) {
      if (status !== 201) return;
      const { id, ticket } = JSON.parse(text) as Entry;
      shopperOf.set(id, index);
      if (tickets.length < TICKETS_KEPT) tickets.push(ticket);
    },
  });
  const faults = faultsOf(plan, entering, ['201']);
  if (faults.length > 0) return { holdIds: [], faults };

  const due = Math.min(shoppers, units);
  await api.call('PUT', `/v1/admin/sales/${saleId}`, queuedSale(units, 'open'));
  const held = await awaitOffers(plan, due);
  if (held < due) return { holdIds: [], faults: shortfall(held, due) };

  const polling = await sendStep('Poll', plan, {
    total: shoppers,
    request: (index) => ({ path: `/v1/sales/${saleId}/queue?ticket=${tickets[index % tickets.length]}` }),
  });
  const { order, offers, problems } = await checkDraw(createClient({ url: api.url, maxPauseMs: 60_000 }), saleId);
  if (order.length !== shoppers) problems.push(`the draw has ${order.length} of ${shoppers} entries`);
  if (offers.some(({ entryId }, turn) => entryId !== order[turn])) problems.push('the offers did not follow the draw');

  const holdIds = await readOffers(
    plan,
    offers.map(({ entryId }) => shopperOf.get(entryId)),
  );
  return { holdIds, faults: [...faultsOf(plan, polling, ['200']), ...problems, ...shortfall(holdIds.length, due)] };
}

/** Polling the status is what brings the draw and the offers about. Returns the units held in the end. */
async function awaitOffers({ api, saleId, maxDurationMs, signal }: Plan, due: number): Promise<number> {
  const startedAt = performance.now();
  const elapsed = (): string => `${((performance.now() - startedAt) / 1000).toFixed(1)} s`;
  let firstAfter: string | undefined;
  for (;;) {
    const { held } = await api.call<SaleStatus>('GET', `/v1/sales/${saleId}`);
    if (held > 0) firstAfter ??= elapsed();
    if (held >= due) console.log(`Draw     first offer seen after ${firstAfter}, and all ${held} after ${elapsed()}`);
    if (held >= due || signal.aborted || performance.now() - startedAt > maxDurationMs) return held;
    await sleep(WATCH_EVERY_MS);
  }
}

async function readOffers(plan: Plan, winners: (number | undefined)[]): Promise<string[]> {
  const holdIds: string[] = [];
  await sendStep('Offer', plan, {
    total: winners.length,
    request: (index) => ({
      path: `/v1/sales/${plan.saleId}/entries/current`,
      headers: asShopper(plan, winners[index]),
    }),
    onReply({ status, text }) {
      const reservation = status === 200 ? (JSON.parse(text) as Entry).reservation : null;
      if (reservation !== null) holdIds.push(reservation.id);
    },
  });
  return holdIds;
}
