import type { CrowdRequest } from '../crowd.ts';
import { oneUnit, type Plan, type Solution, sendStep } from './steps.ts';

const SESSION_SECONDS = 3600;
/** Twice the default limit on a shopper's writes, and some more, since they may fall in two minutes. */
const REPEATS = 300;

/** Gives the plan's real shoppers their tokens. */
export async function signIn(plan: Plan): Promise<void> {
  await sendStep('Sign in', plan, ['201'], {
    total: plan.realShoppers,
    request: (index) => ({
      method: 'POST',
      path: '/v1/sessions',
      headers: plan.api.headers,
      body: { shopperId: `${plan.saleId}-${index}`, idleSeconds: SESSION_SECONDS },
    }),
    onSuccess({ token }: { token: string }, index) {
      plan.tokens[index] = token;
    },
  });
}

/** One caller forges a token, and one shopper repeats a request until the rate limit stops them. */
export async function misbehave(plan: Plan, route: string, answers: string[], solution?: Solution): Promise<void> {
  // A key meets no rate limit.
  if (plan.tokens[0] === undefined) return;
  const request = (): CrowdRequest => oneUnit(plan, route, 0, solution);
  const forged = { ...request(), headers: { ...request().headers, authorization: 'Bearer forged' } };
  await sendStep('Forge', plan, ['401 unauthorized'], { total: 1, request: () => forged });
  await sendStep('Repeat', plan, [...answers, '429 rate_limited'], { total: REPEATS, connections: 4, request });
}
