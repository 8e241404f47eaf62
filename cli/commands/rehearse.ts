import { randomUUID } from 'node:crypto';
import type { Audit } from '../../shared/sales/sale-schema.ts';
import { connectAdminApi, TARGET_HELP, targetIn } from '../admin-api.ts';
import { Flags } from '../flags.ts';
import { dollarsFor } from '../forecast/bill.ts';
import { rehearseDirect } from '../rehearsal/direct.ts';
import { rehearseQueue } from '../rehearsal/queued.ts';
import { signIn } from '../rehearsal/shoppers.ts';
import { type Plan, queuedSale, scratchSale, sendStep } from '../rehearsal/steps.ts';
import { stopSignal } from '../stop-signal.ts';

export const help = `Usage: breakwater rehearse [flags]

Opens a scratch sale, sends a crowd to reserve its units, pays for the holds, audits the sale and removes it.
It loads the deployment as a real crowd would, so do not run it during a real sale.

  --queue           the crowd enters a queue, and the offers are checked against the draw
  --shoppers N      how many try to buy one unit each (5000; at most 1000000)
  --real N          how many of them have a token, meet the rate limits and, with --queue, solve a challenge (0)
  --units N         how many units there are (100; at most 100000)
  --connections N   how many requests are in flight at once (64; at most 1000)
  --max-seconds N   stop sending after this long (120; at most 900)
${TARGET_HELP}`;

// Real payments arrive spread over the time of a checkout, not all in the instant of the drop.
const PAYMENTS_AT_ONCE = 8;
// This machine has to solve all the challenges before the first of them expires.
const MOST_SOLVERS = 500;

export async function run(args: string[]): Promise<number> {
  const plan = readPlan(args);
  const { api, saleId, shoppers, units, faults } = plan;
  const salePath = `/v1/admin/sales/${saleId}`;
  console.log(`Rehearsing on ${api.url}: ${shoppers} shoppers for ${units} units, in the sale ${saleId}.`);
  const commandsBefore = await redisCommands(plan);
  await api.call('PUT', salePath, plan.hasQueue ? queuedSale(units, 'upcoming') : scratchSale(units));
  try {
    if (plan.realShoppers > 0) await signIn(plan);
    const holdIds = await (plan.hasQueue ? rehearseQueue(plan) : rehearseDirect(plan));
    const due = Math.min(shoppers, units);
    if (holdIds.length !== due) faults.push(`${holdIds.length} holds were given where ${due} were due`);
    await pay(plan, holdIds);
    printBill(plan, (await redisCommands(plan)) - commandsBefore);

    const audit = await api.call<Audit>('GET', `${salePath}/audit`);
    for (const { stock, available, held, sold } of audit.items) {
      console.log(`Audit    ${sold} sold, ${held} held and ${available} available of ${stock}`);
    }
    const sold = audit.items[0]?.sold;
    if (sold !== holdIds.length) faults.push(`${sold} of ${holdIds.length} holds became orders`);
    faults.push(...audit.problems.map((problem) => problem.replace(/\.$/, '')));
    console.log(
      faults.length === 0 ? 'Passed: no unit was oversold, lost or left over.' : `Failed: ${faults.join('; ')}.`,
    );
    return faults.length === 0 ? 0 : 1;
  } finally {
    // Not thrown, since that would hide whatever went wrong before.
    await api.call('DELETE', salePath).catch((error: Error) => {
      console.error(`The scratch sale is left behind. Remove it with DELETE ${salePath}\n${error.message}`);
    });
  }
}

function readPlan(args: string[]): Plan {
  const flags = new Flags(args, help);
  const hasQueue = flags.has('queue');
  const shoppers = flags.integer('shoppers', 1, 1_000_000, 5000);
  return {
    hasQueue,
    shoppers,
    realShoppers: flags.integer('real', 0, hasQueue ? Math.min(shoppers, MOST_SOLVERS) : shoppers, 0),
    units: flags.integer('units', 1, 100_000, 100),
    connections: flags.integer('connections', 1, 1000, 64),
    maxDurationMs: flags.integer('max-seconds', 1, 900, 120) * 1000,
    api: connectAdminApi(targetIn(flags)),
    saleId: `rehearsal-${randomUUID()}`,
    signal: stopSignal(),
    tokens: [],
    faults: [],
    reports: [],
  };
}

async function pay(plan: Plan, holdIds: string[]): Promise<void> {
  await sendStep('Confirm', plan, ['200'], {
    total: holdIds.length,
    connections: Math.min(plan.connections, PAYMENTS_AT_ONCE),
    request: (index) => ({
      method: 'POST',
      path: `/v1/reservations/${holdIds[index]}/confirm`,
      headers: plan.api.headers,
      body: { paymentRef: `${plan.saleId}-${index}` },
    }),
  });
}

/** By Redis's own count, or NaN if it keeps none. */
async function redisCommands({ api }: Plan): Promise<number> {
  const metrics = await (await api.send('/v1/admin/metrics')).text();
  return Number(/^breakwater_redis_commands_total (\d+)/m.exec(metrics)?.[1]);
}

function printBill({ reports }: Plan, commands: number): void {
  const requests = reports.reduce((sum, { sent }) => sum + sent, 0);
  const usage = { requests, invocations: requests, redisCommands: commands || 0, cpuMs: 0, roundTrips: 0 };
  const [workers, lambda] = (['workers', 'lambda'] as const).map((host) => dollarsFor(host, false, usage).toFixed(4));
  console.log(`Billed   ${requests} requests and ${commands >= 0 ? commands : 'uncounted'} Redis commands`);
  console.log(`         $${workers} on Workers or $${lambda} on Lambda, with Upstash, before CPU time`);
}
