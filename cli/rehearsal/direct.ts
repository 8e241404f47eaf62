import { misbehave } from './shoppers.ts';
import { oneUnit, type Plan, sendStep } from './steps.ts';

/** Nobody has paid yet, so `sold_out` would be untrue. */
const ANSWERS = ['201', '409 all_held'];

/** First come, first served. Returns the ids of the holds. */
export async function rehearseDirect(plan: Plan): Promise<string[]> {
  const holdIds: string[] = [];
  await sendStep('Reserve', plan, ANSWERS, {
    total: plan.shoppers,
    request: (index) => oneUnit(plan, 'reservations', index),
    onSuccess: ({ id }: { id: string }) => holdIds.push(id),
  });
  await misbehave(plan, 'reservations', [...ANSWERS, '200']);
  return holdIds;
}
