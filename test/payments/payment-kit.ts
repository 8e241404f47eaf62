import { afterAll, afterEach, beforeEach, expect } from 'vitest';
import { startShop } from '../sales/sale-kit.ts';
import { createInstance } from '../support/instance.ts';
import { startRiggedStripe } from './rigged-stripe.ts';

export const EVENTS_PATH = '/v1/payments/stripe/events';

export const sessionIdOf = (url: string) => url.split('/').at(-1);

/** A webhook that is switched off keeps its messages, so they can be read here. */
export async function recordEvents(stores) {
  await stores.sql(`insert into breakwater.webhooks (id, url, secret, disabled_reason) values ('t', '', '', 'manual')`);
  return async (orderId: string) => {
    const text = `select type, data from breakwater.webhook_messages where data ->> 'id' = $1 order by created_at`;
    return stores.sql(text, [orderId]);
  };
}

/** A shop with Stripe's stand-in for a whole file. Stripe's events wait until a test delivers them. */
export async function useStripeShop() {
  const stores = await startShop();
  const clock = { aheadMs: 0 };
  const stripe = await startRiggedStripe({ now: () => Date.now() + clock.aheadMs });
  Object.assign(stores.env, stripe.env);
  const api = createInstance(stores, { STRIPE_CALLS_PER_SECOND: '3000' });
  stripe.events.sendsAtOnce = false;
  afterAll(() => stores.stop().finally(stripe.stop));
  beforeEach(async () => {
    Object.assign(stripe.gateway, { mishap: () => undefined, limits: { endpoint: 1000, account: 4000 } });
    stripe.account.refundStatus = 'succeeded';
    stripe.events.held.length = 0;
    stripe.gateway.putOff.length = 0;
    clock.aheadMs = 0;
    await stores.sql(`
      delete from breakwater.checkouts; update breakwater.stripe_checks set due_at = null;
      update breakwater.settlement_pace set next_turn_at = '2000-01-01'`);
  });
  afterEach(() => api.settled());

  const shop = {
    stores,
    stripe,
    api,
    clock,
    eventsOf: await recordEvents(stores),
    checkout: (hold, options?) => api.server.post(`/v1/reservations/${hold.id}/checkout`, options),
    async session(hold, options?) {
      const reply = await shop.checkout(hold, options);
      expect(reply.status, reply.text).toBe(200);
      return stripe.account.session(sessionIdOf(reply.body.url));
    },
    /** The shopper pays on the hold's page. Gives the PaymentIntent, which goes on showing its present state. */
    pay: async (hold, options?) => stripe.account.pay((await shop.session(hold, options)).id),
    async deliver(event, signing?) {
      const { body, headers } = await stripe.events.sign(event, signing);
      return api.public.post(EVENTS_PATH, body, headers);
    },
    async deliverAll() {
      while (stripe.events.held.length > 0) expect((await shop.deliver(stripe.events.held.shift())).status).toBe(200);
    },
    async buy(hold, options?) {
      const intent = await shop.pay(hold, options);
      await shop.deliverAll();
      return { intent, order: await shop.orderOf(hold) };
    },
    reconcile: async () => (await (await api.services.load('payments')).stripe()).reconcile(),
    read: async (hold) => (await api.server.get(`/v1/reservations/${hold.id}`)).body,
    async orderOf(hold) {
      const { orderId } = await shop.read(hold);
      return orderId && (await api.server.get(`/v1/orders/${orderId}`)).body;
    },
    find: async (q: string) => (await api.admin.get(`/v1/admin/payments?q=${encodeURIComponent(q)}`)).body,
    /** These mishaps befall the next calls to an endpoint, one each. */
    mishaps(endpoint: string, ...queue) {
      stripe.gateway.mishap = (call) => (call.endpoint === endpoint ? queue.shift() : undefined);
    },
    /** Gives a function that lists the calls to an endpoint that came sooner than this pace allows. A busy machine makes none. */
    watchPace(endpoint: string, perSecond: number) {
      const [startedAt, arrivals] = [Date.now(), []];
      stripe.gateway.mishap = (call) => void (call.endpoint === endpoint && arrivals.push(Date.now() - startedAt));
      // After a quiet spell four may go at once, and a wait is rounded.
      return () => arrivals.filter((ms, n) => ms < ((n - 5) * 1000) / perSecond);
    },
    unsettled: async () => (await stores.sql('select from breakwater.checkouts')).length,
  };
  return shop;
}
