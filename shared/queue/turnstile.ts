// Cloudflare Turnstile. `cData` belongs to one shopper in one sale, so a token is of no use to another.
import { Fault, messageOf } from '../runtime/fault.ts';
import { refuse } from '../runtime/setting-kinds.ts';
import type { Settings } from '../runtime/settings.ts';
import { sha256Hex } from '../runtime/signer.ts';
import type { TurnstileWidget } from './entry-schema.ts';
import { QUEUE_SETTINGS } from './settings.ts';

const ACTION = 'breakwater-entry';
const TIMEOUT_MS = 5000;
/** Cloudflare's dummy secret that passes every token, with an action, a cData and a host of its own. */
const TEST_SECRET = '1x0000000000000000000000000000000AA';

interface SiteVerification {
  success: boolean;
  'error-codes'?: string[];
  hostname?: string;
  action?: string;
  cdata?: string;
}

export function turnstileWidget(settings: Settings, cData: string): TurnstileWidget {
  const { turnstileSiteKey } = settings.of(QUEUE_SETTINGS);
  return { sitekey: turnstileSiteKey ?? refuse(QUEUE_SETTINGS.turnstileSiteKey.name, 'set'), action: ACTION, cData };
}

export async function verifyTurnstile(settings: Settings, cData: string, token: string): Promise<boolean> {
  const { turnstileSecretKey: secret, turnstileHostnames, turnstileVerifyUrl } = settings.of(QUEUE_SETTINGS);
  if (secret === undefined) return false;
  // A token verifies once. With the same key, the retry of a request whose reply was lost verifies again.
  const body = new URLSearchParams({ secret, response: token, idempotency_key: uuidOf(`${cData} ${token}`) });
  const signal = AbortSignal.timeout(Math.max(TIMEOUT_MS, settings.timeoutMs));
  const verification = await fetch(turnstileVerifyUrl, { method: 'POST', body, signal })
    .then((response) => response.json() as Promise<SiteVerification>)
    .catch((error: unknown) => {
      throw new Fault('store_unavailable', `Turnstile failed: ${messageOf(error)}`, { cause: error });
    });
  const errors = verification['error-codes'] ?? [];
  if (errors.includes('internal-error')) throw new Fault('store_unavailable', 'Turnstile had an internal error.');
  if (errors.includes('invalid-input-secret')) {
    throw new Fault('misconfigured', 'Turnstile does not accept TURNSTILE_SECRET_KEY.');
  }
  const { success, action, cdata, hostname = '' } = verification;
  if (secret === TEST_SECRET) return success;
  const isOurPage = turnstileHostnames.length === 0 || turnstileHostnames.includes(hostname);
  return success && action === ACTION && cdata === cData && isOurPage;
}

/** In the form of version 4. */
function uuidOf(text: string): string {
  return sha256Hex(text).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-4$3-8$4-$5');
}
