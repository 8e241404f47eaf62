import { Hono } from 'hono';
import type { Account } from './account.ts';
import type { Events } from './events.ts';
import type { Gateway } from './gateway.ts';
import { ApiError, type ApiReply, type Listed } from './objects.ts';
import { CaptureParams, RefundParams, readParams, SessionParams } from './params.ts';

type Query = Record<string, string | undefined>;
type Endpoint = (request: { id: string; form: string; query: Query }) => object;

const list = (data: object[], has_more = false): object => ({ object: 'list', data, has_more });

/** Newest first. */
function pageOf(account: Account, records: Record<string, Listed>, query: Query): object {
  const intentId = query.payment_intent && account.intent(query.payment_intent).id;
  const found = Object.values(records)
    .filter(({ payment_intent, created }) =>
      intentId ? payment_intent === intentId : created >= Number(query['created[gte]'] ?? 0),
    )
    .reverse();
  const start = found.findIndex(({ id }) => id === query.starting_after) + 1;
  const end = start + Number(query.limit ?? 10);
  return list(found.slice(start, end), end < found.length);
}

function endpointsOf(account: Account, events: Events): Record<string, Endpoint> {
  return {
    'POST /v1/checkout/sessions': ({ form }) => account.createSession(readParams(SessionParams, form)),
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
    'GET /v1/refunds': ({ query }) => pageOf(account, account.records.refunds, query),
    'GET /v1/disputes': ({ query }) => pageOf(account, account.records.disputes, query),
    'GET /v1/webhook_endpoints': () =>
      list(events.url ? [{ id: 'we_stand_in', url: events.url, status: 'enabled', enabled_events: events.types }] : []),
  };
}

/** The routes of Stripe's API that Breakwater calls. */
export function stripeApi(secretKey: string, account: Account, gateway: Gateway, events: Events): Hono {
  const app = new Hono();
  for (const [endpoint, work] of Object.entries(endpointsOf(account, events))) {
    const [method, route] = endpoint.split(' ') as [string, string];
    app.on(method, route, async (c) => {
      const request = { id: c.req.param('id') ?? '', form: await c.req.text(), query: c.req.query() };
      const { status, body } =
        c.req.header('Authorization') === `Bearer ${secretKey}`
          ? await gateway.pass(c, endpoint, () => attempt(() => work(request)))
          : new ApiError(401, 'api_key_invalid', 'Invalid API key provided.').reply;
      return new Response(body, { status, headers: { 'Content-Type': 'application/json' } });
    });
  }
  return app;
}

function attempt(work: () => object): ApiReply {
  try {
    return { status: 200, body: JSON.stringify(work()) };
  } catch (error) {
    if (error instanceof ApiError) return error.reply;
    throw error;
  }
}
