import type { JSONWebKeySet, JWTVerifyGetKey } from 'jose';
import { Fault, messageOf } from '../runtime/fault.ts';
import type { Runtime } from '../runtime/runtime.ts';

const FETCH_TIMEOUT_MS = 3000;
const FRESH_MS = 10 * 60_000;
const USABLE_MS = 24 * 3_600_000;
/** The least time from one fetch to the next: when a caller needs it, and when it is only a refresh. */
const PAUSE_MS = { needed: 5000, refresh: 60_000 };

/**
 * The shop's published signing keys. jose's own remote set is not used: on Workers it fetches once for each
 * waiting request, it never pauses after a failure, and it drops good keys while the endpoint is down.
 */
export function jwksFinder(url: string, runtime: Runtime): JWTVerifyGetKey {
  let held: { find: JWTVerifyGetKey; fetchedAt: number } | undefined;
  let latest: { startedAt: number; keys: Promise<JWTVerifyGetKey> } | undefined;

  async function fetchKeys(): Promise<JWTVerifyGetKey> {
    const { createLocalJWKSet } = await import('jose/jwks/local');
    try {
      const response = await fetch(url, { redirect: 'manual', signal: AbortSignal.timeout(FETCH_TIMEOUT_MS) });
      if (response.status !== 200) throw new Error(`status ${response.status}`);
      held = { find: createLocalJWKSet((await response.json()) as JSONWebKeySet), fetchedAt: runtime.now() };
      return held.find;
    } catch (error) {
      throw new Fault('store_unavailable', `The JWKS endpoint failed: ${messageOf(error).slice(0, 160)}`);
    }
  }

  /** Within the pause, the latest fetch stands for a new one, whether it is running, worked or failed. */
  function fetchAfter(pauseMs: number): Promise<JWTVerifyGetKey> {
    const now = runtime.now();
    if (latest === undefined || now - latest.startedAt >= pauseMs) {
      latest = { startedAt: now, keys: fetchKeys() };
      runtime.defer('fetching the JWKS', latest.keys);
    }
    return latest.keys;
  }

  return async (header, token) => {
    const ageMs = runtime.now() - (held?.fetchedAt ?? -Infinity);
    if (held !== undefined && ageMs < USABLE_MS) {
      if (ageMs > FRESH_MS) fetchAfter(PAUSE_MS.refresh);
      try {
        return await held.find(header, token);
      } catch (error) {
        // The shop may have a new key.
        if ((error as { code?: string }).code !== 'ERR_JWKS_NO_MATCHING_KEY') throw error;
      }
    }
    const find = await runtime.join(fetchAfter(PAUSE_MS.needed), FETCH_TIMEOUT_MS, 'The JWKS endpoint');
    return find(header, token);
  };
}
