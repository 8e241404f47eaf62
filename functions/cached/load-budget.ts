import type { Context } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { Fault } from '../../shared/runtime/fault.ts';
import { Pacer } from '../../shared/runtime/pacer.ts';
import type { Runtime } from '../../shared/runtime/runtime.ts';
import { visitorNetwork } from '../http/visitor-network.ts';

const BURST_SECONDS = 2;
/** One page can need hundreds of files, each at a path of its own. */
const PATHS_PER_VARIANT = 5;
const MAX_SENDERS = 10_000;

/**
 * Each sender's share of the loads that anyone can bring about, by making up a path, a query or a header.
 * The function that it gives throws a 429 if the request's sender has no load left.
 */
export function loadBudget(runtime: Runtime, variantsPerSecond = 50): (c: Context, isVariant: boolean) => void {
  if (!(variantsPerSecond >= 1)) throw new Fault('invalid_input', 'variantLoadsPerSecond must be 1 or more.');
  const pacer = (perSecond: number): Pacer =>
    new Pacer({ perSecond, burst: BURST_SECONDS * perSecond, maxKeys: MAX_SENDERS });
  const variants = pacer(variantsPerSecond);
  const paths = pacer(PATHS_PER_VARIANT * variantsPerSecond);
  return (c, isVariant) => {
    const sender = visitorNetwork(c, runtime.settings.clientAddressHeader);
    if ((isVariant ? variants : paths).take(runtime.now(), sender)) return;
    const headers = { 'Retry-After': '1', 'Cache-Control': 'no-store' };
    throw new HTTPException(429, { res: new Response('Too many uncached requests.', { status: 429, headers }) });
  };
}
