import type { AdminApi } from '../admin-api.ts';
import { type CrowdOptions, type CrowdReport, sendCrowd } from '../crowd.ts';

export const HOUR_SECONDS = 3600;
export const ONE_UNIT = { lines: [{ itemId: 'unit', quantity: 1 }] };

export interface Plan {
  api: AdminApi;
  saleId: string;
  hasQueue: boolean;
  shoppers: number;
  units: number;
  connections: number;
  maxDurationMs: number;
  signal: AbortSignal;
}

/** What a crowd won, and all that went wrong on the way. */
export interface Rush {
  holdIds: string[];
  faults: string[];
}

export function hoursFromNow(hours: number): Date {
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

export function asShopper({ api, saleId }: Plan, index: number | undefined): Record<string, string> {
  return { ...api.headers, 'shopper-id': `${saleId}-${index}` };
}

/** Sends a crowd within the plan's limits, and prints how it fared. */
export async function sendStep(name: string, plan: Plan, step: Omit<CrowdOptions, 'urls'>): Promise<CrowdReport> {
  const { api, connections, maxDurationMs, signal } = plan;
  const progressStep = Math.ceil(step.total / 100);
  let answered = 0;
  const report = await sendCrowd({
    connections,
    maxDurationMs,
    signal,
    ...step,
    urls: [api.url],
    onReply(reply, index) {
      step.onReply?.(reply, index);
      if (++answered % progressStep === 0 && process.stderr.isTTY) process.stderr.write(`${answered} answered\r`);
    },
  });
  print(name, report);
  return report;
}

/** For a step that has one request for each shopper. */
export function faultsOf({ shoppers }: Plan, { sent, outcomes }: CrowdReport, expected: string[]): string[] {
  const unexpected = Object.keys(outcomes).filter((outcome) => !expected.includes(outcome));
  return [
    sent < shoppers && `stopped after ${sent} of ${shoppers} shoppers`,
    unexpected.length > 0 && `shoppers were answered with ${unexpected.join(', ')}`,
  ].filter((fault) => fault !== false);
}

export function shortfall(given: number, due: number): string[] {
  return given === due ? [] : [`${given} holds were given where ${due} were due`];
}

function print(name: string, { sent, elapsedMs, perSecond, latencyMs, outcomes }: CrowdReport): void {
  const latencies = Object.entries(latencyMs).map(([name, ms]) => `${name} ${ms.toFixed(1)} ms`);
  const replies = Object.entries(outcomes).map(([outcome, count]) => `${count} x ${outcome}`);
  const pace = `${Math.round(perSecond)} a second`;
  console.log(`${name.padEnd(9)}${sent} requests in ${(elapsedMs / 1000).toFixed(1)} s, ${pace}`);
  if (sent > 0) console.log(`         ${latencies.join(', ')}\n         ${replies.join(', ')}`);
}
