import type { Context } from 'hono';
import type { Soon } from '../../../shared/runtime/soon.ts';
import { ApiError, type ApiReply } from './objects.ts';

const KEY_LIFE_MS = 24 * 3_600_000;

/** What Stripe does around every call: rate limits and idempotency keys. */
export class Gateway {
  /** Calls a second. These are a live account's limits. */
  limits = { endpoint: 25, account: 100 };
  readonly #now: () => number;
  readonly #keys = new Map<string, { request: string; at: number; reply?: ApiReply }>();
  #lastSecond: { endpoint: string; at: number }[] = [];

  constructor(now: () => number) {
    this.#now = now;
  }

  /** `endpoint` is the method and route, such as `POST /v1/payment_intents/:id/capture`. */
  async pass({ req }: Context, endpoint: string, work: () => Soon<ApiReply>): Promise<ApiReply> {
    if (!this.#admit(endpoint)) return new ApiError(429, 'rate_limit', 'Too many requests.').reply;
    const key = req.header('Idempotency-Key');
    if (key === undefined) return work();
    const request = `${req.path}?${await req.text()}`;
    const earlier = this.#keys.get(key);
    if (earlier !== undefined && this.#now() - earlier.at < KEY_LIFE_MS) {
      if (earlier.request !== request) return keyError(400, 'This key was used with other parameters.');
      return earlier.reply ?? keyError(409, 'Another request with this key is in progress.');
    }

    const at = this.#now();
    this.#keys.set(key, { request, at });
    const reply = await work();
    // Stripe keeps the result of every call that began to run, even a 500.
    if ([403, 503].includes(reply.status) || reply.body.includes('"parameter_invalid"')) this.#keys.delete(key);
    else this.#keys.set(key, { request, at, reply });
    return reply;
  }

  #admit(endpoint: string): boolean {
    const at = performance.now();
    this.#lastSecond = this.#lastSecond.filter((call) => call.at > at - 1000);
    const isAdmitted =
      this.#lastSecond.length < this.limits.account &&
      this.#lastSecond.filter((call) => call.endpoint === endpoint).length < this.limits.endpoint;
    if (isAdmitted) this.#lastSecond.push({ endpoint, at });
    return isAdmitted;
  }
}

function keyError(status: number, message: string): ApiReply {
  return new ApiError(status, 'idempotency_key_in_use', message, 'idempotency_error').reply;
}
