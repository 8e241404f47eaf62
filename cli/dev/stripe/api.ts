import type { HttpBindings } from '@hono/node-server';
import { Hono } from 'hono';
import type { Account } from './account.ts';
import type { Events } from './events.ts';
import { type Gateway, replyOf } from './gateway.ts';
import { ApiError } from './objects.ts';
import { CaptureParams, RefundParams, readParams, SessionParams } from './params.ts';

type Endpoint = (request: { id: string; form: string; query: Record<string, string | undefined> }) => object;

const list = (data: object[]): object => ({ object: 'list', data, has_more: false });

function endpointsOf(account: Account, events: Events): Record<string, Endpoint> {
  return {
    'POST /v1/checkout/sessions': ({ form }) => account.createSession(readParams(SessionParams, form)),
    'GET /v1/checkout/sessions': () => list(Object.values(account.records.sessions).map(({ session }) => session)),
    'GET /v1/checkout/sessions/:id': ({ id, query }) => {
      const session = account.session(id);
      if (query['expand[0]'] !== 'payment_intent' || session.payment_intent === null) return session;
      return { ...session, payment_intent: account.intent(session.payment_intent) };
    },
    'POST /v1/checkout/sessions/:id/expire': ({ id }) => account.expireSession(id),
    'GET /v1/payment_intents/:id': ({ id }) => account.intent(id),
    'POST /v1/payment_intents/:id/capture': ({ id, form }) =>
      account.capture(id, readParams(CaptureParams, form).amount_to_capture),
    'POST /v1/payment_intents/:id/cancel': ({ id }) => account.cancel(id),
    'POST /v1/refunds': ({ form }) => account.createRefund(readParams(RefundParams, form)),
    'GET /v1/refunds': ({ query }) => list(account.refundsOf(account.intent(query.payment_intent ?? '').id).reverse()),
    'GET /v1/refunds/:id': ({ id }) => account.refund(id),
    'GET /v1/webhook_endpoints': () =>
      list(events.url ? [{ id: 'we_stand_in', url: events.url, status: 'enabled', enabled_events: events.types }] : []),
  };
}

/** The routes of Stripe's API that Breakwater calls. */
export function stripeApi(
  secretKey: string,
  account: Account,
  gateway: Gateway,
  events: Events,
): Hono<{ Bindings: HttpBindings }> {
  const app = new Hono<{ Bindings: HttpBindings }>();
  for (const [endpoint, work] of Object.entries(endpointsOf(account, events))) {
    const [method, route] = endpoint.split(' ') as [string, string];
    app.on(method, route, async (c) => {
      const form = await c.req.text();
      const call = { endpoint, path: c.req.path, form, idempotencyKey: c.req.header('Idempotency-Key') };
      const reply =
        c.req.header('Authorization') === `Bearer ${secretKey}`
          ? await gateway.pass(call, () => work({ id: c.req.param('id') ?? '', form, query: c.req.query() }))
          : replyOf(new ApiError(401, 'api_key_invalid', 'Invalid API key provided.'));
      if (reply === undefined) c.env.outgoing.destroy();
      return new Response(reply?.body, { status: reply?.status, headers: { 'Content-Type': 'application/json' } });
    });
  }
  return app;
}
