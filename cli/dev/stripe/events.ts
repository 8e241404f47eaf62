import Stripe from 'stripe';
import { sleep } from '../../../shared/runtime/time.ts';
import { newId, type StripeObject } from './objects.ts';

const RETRY_DELAYS_MS = [0, 1000, 5000];
const TIMEOUT_MS = 20_000;

export interface StripeEvent {
  id: string;
  object: 'event';
  type: Stripe.Event.Type;
  created: number;
  livemode: boolean;
  account?: string;
  data: { object: StripeObject };
}

/** The account's one webhook endpoint. */
export class Events {
  readonly secret: string;
  /** Where events go. */
  url: string | undefined;
  types: string[] = ['*'];
  /** When false, events wait in `held`, from where a test can send them late, twice, in any order or never. */
  sendsAtOnce = true;
  readonly held: StripeEvent[] = [];
  readonly #sending = new Set<Promise<void>>();

  constructor(secret: string) {
    this.secret = secret;
  }

  emit(type: Stripe.Event.Type, object: StripeObject): void {
    if (!this.types.includes('*') && !this.types.includes(type)) return;
    const created = Math.floor(Date.now() / 1000);
    const data = { object: structuredClone(object) };
    const event: StripeEvent = { id: newId('evt'), object: 'event', type, created, livemode: false, data };
    if (!this.sendsAtOnce) return void this.held.push(event);
    const sending = this.#sendWithRetries(event).then(() => void this.#sending.delete(sending));
    this.#sending.add(sending);
  }

  /** The body and headers of a delivery. */
  async sign(
    event: StripeEvent,
    { secret = this.secret, timestamp = Math.floor(Date.now() / 1000) } = {},
  ): Promise<{ body: string; headers: Record<string, string> }> {
    const body = JSON.stringify(event, null, 2);
    const signature = await Stripe.webhooks.generateTestHeaderStringAsync({ payload: body, secret, timestamp });
    return { body, headers: { 'Content-Type': 'application/json', 'Stripe-Signature': signature } };
  }

  /** One attempt. True if the endpoint took the event. */
  async send(event: StripeEvent, url = this.url): Promise<boolean> {
    if (url === undefined) return false;
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    try {
      const response = await fetch(url, { method: 'POST', redirect: 'manual', signal, ...(await this.sign(event)) });
      await response.arrayBuffer();
      return response.ok;
    } catch {
      return false;
    }
  }

  /** Resolves once the events that are on their way have been taken or given up. */
  async sent(): Promise<void> {
    await Promise.all(this.#sending);
  }

  async #sendWithRetries(event: StripeEvent): Promise<void> {
    for (const delayMs of RETRY_DELAYS_MS) {
      await sleep(delayMs);
      if (this.url === undefined || (await this.send(event))) return;
    }
  }
}
