import Stripe from 'stripe';
import { sleep } from '../../../shared/runtime/time.ts';
import { newId } from './objects.ts';

const RETRY_DELAYS_MS = [0, 1000, 5000];
const TIMEOUT_MS = 20_000;

/** The account's one webhook endpoint. */
export class Events {
  readonly secret = newId('whsec');
  /** Where events go. */
  url: string | undefined;
  types: string[] = ['*'];
  readonly #sending = new Set<Promise<void>>();

  emit(type: Stripe.Event.Type, object: object): void {
    if (!this.types.includes('*') && !this.types.includes(type)) return;
    const created = Math.floor(Date.now() / 1000);
    const data = { object: structuredClone(object) };
    const event = { id: newId('evt'), object: 'event', type, created, livemode: false, data };
    const sending = this.deliver(event).then(() => void this.#sending.delete(sending));
    this.#sending.add(sending);
  }

  async deliver(event: object): Promise<void> {
    for (const delayMs of RETRY_DELAYS_MS) {
      await sleep(delayMs);
      if (this.url === undefined || (await this.send(event, this.url))) return;
    }
  }

  /** One attempt. True if the endpoint took the event. */
  async send(event: object, url: string): Promise<boolean> {
    const body = JSON.stringify(event, null, 2);
    const signature = await Stripe.webhooks.generateTestHeaderStringAsync({ payload: body, secret: this.secret });
    const headers = { 'Content-Type': 'application/json', 'Stripe-Signature': signature };
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    try {
      const response = await fetch(url, { method: 'POST', redirect: 'manual', signal, body, headers });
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
}
