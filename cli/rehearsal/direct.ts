import { asShopper, faultsOf, ONE_UNIT, type Plan, type Rush, sendStep, shortfall } from './steps.ts';

/** First come, first served. */
export async function rehearseDirect(plan: Plan): Promise<Rush> {
  const holdIds: string[] = [];
  const reserving = await sendStep('Reserve', plan, {
    total: plan.shoppers,
    request: (index) => ({
      method: 'POST',
      path: `/v1/sales/${plan.saleId}/reservations`,
      headers: { ...asShopper(plan, index), 'idempotency-key': 'rehearsal' },
      body: ONE_UNIT,
    }),
    onReply({ status, text }) {
      if (status === 201) holdIds.push(JSON.parse(text).id);
    },
  });
  const faults = faultsOf(plan, reserving, ['201', '409 sold_out', '409 all_held']);
  return { holdIds, faults: [...faults, ...shortfall(holdIds.length, Math.min(reserving.sent, plan.units))] };
}
