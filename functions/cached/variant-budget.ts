import { HTTPException } from 'hono/http-exception';
import { Fault } from '../../shared/runtime/fault.ts';

const BURST_MS = 2000;

/** A token bucket for the loads that a caller can bring about at will, by changing a query or a header. */
export class VariantBudget {
  readonly #costMs: number;
  #fullAt = 0;

  constructor(loadsPerSecond = 50) {
    if (!(loadsPerSecond >= 1)) throw new Fault('invalid_input', 'variantLoadsPerSecond must be 1 or more.');
    this.#costMs = 1000 / loadsPerSecond;
  }

  admit(): void {
    const now = Date.now();
    const fullAt = Math.max(this.#fullAt, now) + this.#costMs;
    if (fullAt > now + BURST_MS) {
      const headers = { 'Retry-After': '1', 'Cache-Control': 'no-store' };
      throw new HTTPException(429, { res: new Response('Too many uncached queries.', { status: 429, headers }) });
    }
    this.#fullAt = fullAt;
  }

  /** A load is paid for when it is admitted. */
  charge(): void {}
}
