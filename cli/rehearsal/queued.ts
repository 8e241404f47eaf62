import { createClient } from '../../shared/client/client.ts';
import { solve } from '../../shared/client/join-queue.ts';
import type { Challenge, Entry } from '../../shared/queue/entry-schema.ts';
import { sleep } from '../../shared/runtime/time.ts';
import type { SaleStatus } from '../../shared/sales/sale-schema.ts';
import { checkDraw } from '../draw-check.ts';
import { misbehave } from './shoppers.ts';
import { asShopper, oneUnit, type Plan, queuedSale, type Solution, sendStep } from './steps.ts';

/** The polls use this many tickets in turn, since a million would fill the memory. */
const TICKETS_KEPT = 10_000;
const WATCH_EVERY_MS = 200;

/** The crowd enters before the start and polls; then the winners read their offers, which must follow the draw. */
export async function rehearseQueue(plan: Plan): Promise<string[]> {
  const { api, saleId, shoppers, units, faults } = plan;
  const shopperOf = new Map<string, number>();
  const tickets: string[] = [];
  const solutions = plan.realShoppers > 0 ? await solveChallenges(plan) : [];
  await sendStep('Enter', plan, ['201'], {
    total: shoppers,
    request: (index) => oneUnit(plan, 'entries', index, solutions[index]),
    onSuccess({ id, ticket }: Entry, index) {
      shopperOf.set(id, index);
      if (tickets.length < TICKETS_KEPT) tickets.push(ticket);
    },
  });
  if (faults.length > 0) return [];

  await api.call('PUT', `/v1/admin/sales/${saleId}`, queuedSale(units, 'open'));
  await awaitOffers(plan, Math.min(shoppers, units));
  await sendStep('Poll', plan, ['200'], {
    total: shoppers,
    request: (index) => ({ path: `/v1/sales/${saleId}/queue?ticket=${tickets[index % tickets.length]}` }),
  });
  const { order, offers, problems } = await checkDraw(createClient({ url: api.url, maxPauseMs: 60_000 }), saleId);
  faults.push(...problems);
  if (order.length !== shoppers) faults.push(`the draw has ${order.length} of ${shoppers} entries`);
  if (offers.some(({ entryId }, turn) => entryId !== order[turn])) faults.push('the offers did not follow the draw');

  const holdIds: string[] = [];
  const winners = offers.flatMap(({ entryId }) => shopperOf.get(entryId) ?? []);
  await sendStep('Offer', plan, ['200'], {
    total: winners.length,
    request: (index) => asShopper(plan, winners[index] ?? 0, 'GET', 'entries/current'),
    onSuccess: ({ reservation }: Entry) => reservation && holdIds.push(reservation.id),
  });
  await misbehave(plan, 'entries', ['200'], solutions[0]);
  return holdIds;
}

/** Each real shopper is first refused without a solution. */
async function solveChallenges(plan: Plan): Promise<Solution[]> {
  const total = plan.realShoppers;
  const challenges: Challenge[] = [];
  await sendStep('Knock', plan, ['403 challenge_required'], {
    total,
    request: (index) => oneUnit(plan, 'entries', index),
  });
  await sendStep('Solve', plan, ['200'], {
    total,
    request: (index) => asShopper(plan, index, 'POST', 'challenges'),
    onSuccess(challenge: Challenge, index) {
      challenges[index] = challenge;
    },
  });
  const solutions: Solution[] = [];
  for (const challenge of challenges) {
    if (plan.faults.length > 0 || plan.signal.aborted) break;
    solutions.push(await solve(challenge, {}));
  }
  return solutions;
}

/** Polling the status is what brings the draw and the offers about. */
async function awaitOffers({ api, saleId, maxDurationMs, signal }: Plan, due: number): Promise<void> {
  const startedAt = performance.now();
  const elapsed = (): string => `${((performance.now() - startedAt) / 1000).toFixed(1)} s`;
  let firstAfter: string | undefined;
  for (;;) {
    const { held } = await api.call<SaleStatus>('GET', `/v1/sales/${saleId}`);
    if (held > 0) firstAfter ??= elapsed();
    if (held >= due) console.log(`Draw     first offer seen after ${firstAfter}, and all ${held} after ${elapsed()}`);
    if (held >= due || signal.aborted || performance.now() - startedAt > maxDurationMs) return;
    await sleep(WATCH_EVERY_MS);
  }
}
