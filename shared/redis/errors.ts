import { Fault, Refusal } from '../runtime/fault.ts';
import type { Outcome } from './transport.ts';

// Redis starts each error with a word in capitals. Any other text comes from the network or a proxy.
const FROM_REDIS = /^[A-Z]{3,} /;
// Starting up, failing over, stuck in a script, refusing the password, or out of quota or connections.
const ABOUT_THE_SERVER =
  /^(LOADING|READONLY|MASTERDOWN|NOREPLICAS|MISCONF|BUSY|NOAUTH|WRONGPASS|ERR max (daily |number of )?(requests? limit|clients))\b/;

/** Redis forgets its scripts on a restart or a failover. */
export class UnknownScript extends Error {}

/** False for an error that is one command's own, such as a key of the wrong type or a write to a full Redis. */
export function showsOutage({ result, error = '' }: Outcome): boolean {
  return result === undefined && (!FROM_REDIS.test(error) || ABOUT_THE_SERVER.test(error));
}

export function errorOf(outcome: Outcome = {}): Error {
  // Upstash quotes the whole command, values and all, and Redis may quote an argument. Keep what comes before.
  const [reason = ''] = (outcome.error ?? 'its reply has no result').split(/, command was|["'`[{]/, 1);
  if (reason.startsWith('NOSCRIPT')) return new UnknownScript('NOSCRIPT');
  const message = `Redis failed: ${reason.slice(0, 160).trim()}`;
  return showsOutage(outcome) ? new Fault('store_unavailable', message) : new Refusal(message);
}
