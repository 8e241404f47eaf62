import { isOutage } from '../../runtime/fault.ts';
import { sleep } from '../../runtime/time.ts';
import type { Ref } from '../../sales/refs.ts';
import type { CheckoutOptions } from '../checkout-schema.ts';
import { ask, callGapMs, hasSpentKey, isLiveKey } from './client.ts';
import type { Link } from './link.ts';
import { optionsFrom, type PagePlan, sessionParams } from './session-params.ts';

/** A longer wait is left to the caller, since on Lambda it would keep an instance from other shoppers. */
const MAX_WAIT_MS = 2500;

export type PageOutcome =
  | { outcome: 'ready'; url: string }
  | { outcome: 'checkout_queued'; waitMs: number }
  | { outcome: 'checkout_refused'; detail: string }
  | { outcome: 'already_paid'; orderId: string }
  | { outcome: 'not_found' | 'not_held' | 'in_checkout' | 'own_checkout' | 'rehearsal' };

type Standing = PageOutcome | { outcome: 'waiting'; waitMs: number; page: PagePlan };

/** What change_checkout() is told. */
type Step =
  | { step: 'asked' | 'submitted' }
  | { step: 'made'; checkoutId: string; sessionId: string; url: string | null }
  | { step: 'failed'; spentKeyVersion?: number }
  | { step: 'refused'; checkoutId: string; detail: string };

/**
 * Gives a hold its Checkout page. PostgreSQL hands out turns, so that the whole fleet keeps to Stripe's rate limit, and
 * stops a hold's clock while it waits. A page's address is given out only once it is stored, so no payment is untracked.
 */
export async function openPage(
  link: Link,
  hold: Ref,
  given: CheckoutOptions,
  fallbackUrl: string,
  receipt: string,
): Promise<PageOutcome> {
  const { settings, now } = link.runtime;
  const options = { ...optionsFrom(settings, fallbackUrl), ...given };
  // Before it is stored, so that a call which is sent again is the same after a change of key.
  options.successUrl = options.successUrl?.replaceAll('{RECEIPT}', receipt);
  const deadline = now() + MAX_WAIT_MS;
  let standing = await report(link, hold, { step: 'asked' }, options);
  for (let tries = 0; standing.outcome === 'waiting'; tries++) {
    const { waitMs, page } = standing;
    link.signal.dueIn(0);
    if (waitMs > MAX_WAIT_MS || (tries > 0 && now() + waitMs > deadline)) return { outcome: 'checkout_queued', waitMs };
    await sleep(waitMs);
    const step = await make(link, page);
    standing = await report(link, hold, step, options);
    if (step.step === 'refused') return { outcome: 'checkout_refused', detail: step.detail };
  }
  return standing;
}

/** Keeps a hold whose shopper has paid, while Stripe cannot be asked about the payment. */
export async function keepHold(link: Link, reservationId: string): Promise<void> {
  await report(link, { id: reservationId }, { step: 'submitted' }, {});
}

async function make(link: Link, page: PagePlan): Promise<Step> {
  const { checkoutId, keyVersion } = page;
  const idempotencyKey = `breakwater-checkout-${checkoutId}-${keyVersion}`;
  try {
    // Over the rate limit, it takes a new turn and does not try again by itself.
    const reply = await ask(() => link.stripe.checkout.sessions.create(sessionParams(page), { idempotencyKey }), []);
    if ('refused' in reply) return { step: 'refused', checkoutId, detail: `Stripe refused: ${reply.refused}` };
    return { step: 'made', checkoutId, sessionId: reply.id, url: reply.url };
  } catch (error) {
    if (!isOutage(error)) throw error;
    link.runtime.logFault(error, { checkoutId });
    return { step: 'failed', spentKeyVersion: hasSpentKey(error) ? keyVersion : undefined };
  }
}

function report(link: Link, hold: Ref, step: Step, options: CheckoutOptions): Promise<Standing> {
  const { settings } = link.runtime;
  const terms = { options, gapMs: callGapMs(settings), isLive: isLiveKey(settings) };
  return link.pageChanges.apply({ kind: 'call', routine: 'change_checkout', ...hold, ...step, ...terms });
}
