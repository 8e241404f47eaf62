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
export class Jwks {
  readonly #url: string;
  readonly #runtime: Runtime;
  #held: { find: JWTVerifyGetKey; fetchedAt: number } | undefined;
  #latest: { startedAt: number; done: Promise<void> } | undefined;

  constructor(url: string, runtime: Runtime) {
    this.#url = url;
    this.#runtime = runtime;
  }

  readonly find: JWTVerifyGetKey = async (header, token) => {
    const ageMs = this.#runtime.now() - (this.#held?.fetchedAt ?? -Infinity);
    if (this.#held !== undefined && ageMs < USABLE_MS) {
      if (ageMs > FRESH_MS) this.#fetchAfter(PAUSE_MS.refresh);
      try {
        return await this.#held.find(header, token);
      } catch (error) {
        // The shop may have a new key.
        if ((error as { code?: string }).code !== 'ERR_JWKS_NO_MATCHING_KEY') throw error;
      }
    }
    await this.#runtime.join(this.#fetchAfter(PAUSE_MS.needed), FETCH_TIMEOUT_MS, 'The JWKS endpoint');
    return (this.#held as { find: JWTVerifyGetKey }).find(header, token);
  };

  /** Within the pause, the latest fetch stands for a new one, whether it is running, worked or failed. */
  #fetchAfter(pauseMs: number): Promise<void> {
    const now = this.#runtime.now();
    if (this.#latest === undefined || now - this.#latest.startedAt >= pauseMs) {
      this.#latest = { startedAt: now, done: this.#fetch() };
      this.#runtime.defer('fetching the JWKS', this.#latest.done);
    }
    return this.#latest.done;
  }

  async #fetch(): Promise<void> {
    const { createLocalJWKSet } = await import('jose/jwks/local');
    try {
      const response = await fetch(this.#url, { redirect: 'manual', signal: AbortSignal.timeout(FETCH_TIMEOUT_MS) });
      if (response.status !== 200) throw new Error(`status ${response.status}`);
      const find = createLocalJWKSet((await response.json()) as JSONWebKeySet);
      this.#held = { find, fetchedAt: this.#runtime.now() };
    } catch (error) {
      throw new Fault('store_unavailable', `The JWKS endpoint failed: ${messageOf(error).slice(0, 160)}`);
    }
  }
}
