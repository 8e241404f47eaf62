import type { EntryInput } from '../../shared/queue/entry-schema.ts';
import type { AdminApi } from '../admin-api.ts';
import { type CrowdOptions, type CrowdReport, type CrowdRequest, sendCrowd } from '../crowd.ts';

const HOUR_SECONDS = 3600;

export type Solution = EntryInput['challenge'];

export interface Plan {
  api: AdminApi;
  saleId: string;
  hasQueue: boolean;
  shoppers: number;
  /** The first so many have tokens. The key stands in for the others. */
  realShoppers: number;
  units: number;
  connections: number;
  maxDurationMs: number;
  signal: AbortSignal;
  /** These three fill as the rehearsal goes on. */
  tokens: string[];
  faults: string[];
  reports: CrowdReport[];
}

interface Step<Body> extends Pick<CrowdOptions, 'total' | 'request' | 'connections'> {
  onSuccess?(body: Body, index: number): void;
}

function hoursFromNow(hours: number): Date {
  return new Date(Date.now() + hours * HOUR_SECONDS * 1000);
}

/** Its window has an hour's margin on each side, since it runs on the database's clock and not on ours. */
export function scratchSale(units: number): object {
  return {
    rehearsal: true,
    startsAt: hoursFromNow(-1),
    endsAt: hoursFromNow(2),
    currency: 'USD',
    limitPerShopper: 1,
    holdSeconds: HOUR_SECONDS,
    items: [{ id: 'unit', productId: 'rehearsal', variantId: 'rehearsal', price: 100, initialStock: units }],
  };
}

export function queuedSale(units: number, state: 'upcoming' | 'open'): object {
  const queue = { offerSeconds: HOUR_SECONDS, offersPerSecond: 1000, challenge: 'proof_of_work' };
  return { ...scratchSale(units), startsAt: hoursFromNow(state === 'open' ? -1 : 1), queue };
}

/** A shopper's request to one of the sale's routes. */
export function asShopper(plan: Plan, index: number, method: string, route: string): CrowdRequest {
  const { api, saleId, tokens } = plan;
  const token = tokens[index];
  const withKey: Record<string, string> = { ...api.headers, 'shopper-id': `${saleId}-${index}` };
  const headers = token ? { authorization: `Bearer ${token}` } : withKey;
  return { method, path: `/v1/sales/${saleId}/${route}`, headers };
}

/** For the routes `reservations` and `entries`. */
export function oneUnit(plan: Plan, route: string, index: number, challenge?: Solution): CrowdRequest {
  const request = asShopper(plan, index, 'POST', route);
  const headers = { ...request.headers, 'idempotency-key': 'rehearsal' };
  return { ...request, headers, body: { lines: [{ itemId: 'unit', quantity: 1 }], challenge } };
}

/** Sends a crowd within the plan's limits, and prints how it fared. A reply that is not `expected` is a fault. */
export async function sendStep<Body>(name: string, plan: Plan, expected: string[], step: Step<Body>): Promise<void> {
  const { api, connections, maxDurationMs, signal, faults } = plan;
  const progressStep = Math.ceil(step.total / 100);
  let answered = 0;
  const report = await sendCrowd({
    connections,
    maxDurationMs,
    signal,
    ...step,
    urls: [api.url],
    onReply({ status, text }, index) {
      if (status === 200 || status === 201) step.onSuccess?.(JSON.parse(text), index);
      if (++answered % progressStep === 0 && process.stderr.isTTY) process.stderr.write(`${answered} answered\r`);
    },
  });
  print(name, report);
  plan.reports.push(report);
  const wrong = Object.keys(report.outcomes).filter((outcome) => !expected.includes(outcome));
  if (report.sent < step.total) faults.push(`stopped after ${report.sent} of ${step.total} shoppers`);
  if (wrong.length > 0) faults.push(`"${name}" was answered with ${wrong.join(', ')}, not ${expected.join(' or ')}`);
}

function print(name: string, { sent, elapsedMs, perSecond, latencyMs, outcomes }: CrowdReport): void {
  const latencies = Object.entries(latencyMs).map(([name, ms]) => `${name} ${ms.toFixed(1)} ms`);
  const replies = Object.entries(outcomes).map(([outcome, count]) => `${count} x ${outcome}`);
  const pace = `${Math.round(perSecond)} a second`;
  console.log(`${name.padEnd(9)}${sent} requests in ${(elapsedMs / 1000).toFixed(1)} s, ${pace}`);
  if (sent > 0) console.log(`         ${latencies.join(', ')}\n         ${replies.join(', ')}`);
}
