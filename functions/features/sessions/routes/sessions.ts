import * as z from 'zod';
import { Instant, Name } from '../../../../shared/runtime/fields.ts';
import { jsonValue } from '../../../../shared/runtime/json-value.ts';
import { MAX_SESSION_SECONDS } from '../../../../shared/runtime/settings.ts';
import { sessionEnded } from '../../../http/callers.ts';
import { IdempotencyHeaders, KEY_REUSED, replayHeaders } from '../../../http/fields.ts';
import { route } from '../../../http/route.ts';

export const tag = 'Sessions';
const NO_SESSION = { no_session: [404, 'The caller sent a key or a JWT, which has no session.'] } as const;

const Data = jsonValue(4);

export const create = route(
  {
    method: 'post',
    path: '/v1/sessions',
    summary: 'Start a session for a shopper',
    access: 'server',
    headers: IdempotencyHeaders.partial(),
    body: z.strictObject({
      shopperId: Name,
      data: Data.optional(),
      idleSeconds: z.int().min(1).max(MAX_SESSION_SECONDS).optional(),
    }),
    replies: { 201: z.object({ token: z.string(), expiresAt: Instant }) },
    problems: KEY_REUSED,
  },
  async ({ services, headers, body, json, refuse }) => {
    const creation = await services.auth.sessions.create(body, headers['Idempotency-Key']);
    if (creation.outcome === 'idempotency_key_reused') return refuse(creation.outcome);
    const { outcome, ...session } = creation;
    return json(201, session, replayHeaders(outcome));
  },
);

export const read = route(
  {
    method: 'get',
    path: '/v1/sessions/current',
    summary: "Read the token's session",
    description: '`expiresAt` slides with use, up to `endsAt`.',
    access: 'shopper',
    session: 'subject',
    replies: { 200: z.object({ shopperId: Name, data: Data, expiresAt: Instant, endsAt: Instant }) },
    problems: NO_SESSION,
  },
  async ({ services, caller, refuse }) => {
    const { shopperId, sessionId } = caller;
    if (sessionId === undefined) return refuse('no_session');
    const session = await services.auth.sessions.read({ shopperId, sessionId });
    if (session === undefined) throw sessionEnded();
    return session;
  },
);

// Neither way of logging out is rate limited: a thief with a token could use up the limit to stay logged in.
export const logOut = route(
  {
    method: 'delete',
    path: '/v1/sessions/current',
    summary: 'Log out',
    access: 'shopper',
    session: 'subject',
    limit: 'none',
    replies: { 204: null },
    problems: NO_SESSION,
  },
  ({ services, caller: { shopperId, sessionId }, refuse }) =>
    sessionId === undefined ? refuse('no_session') : services.auth.sessions.end({ shopperId, sessionId }),
);

export const logOutEverywhere = route(
  {
    method: 'delete',
    path: '/v1/sessions',
    summary: 'Log out everywhere',
    description: "Ends all of the shopper's sessions. It has no effect on JWTs.",
    access: 'shopper',
    session: 'subject',
    // A JWT outlives this call, so it could repeat it without end.
    limit: ({ sessionId }) => (sessionId === undefined ? 'reads' : 'none'),
    replies: { 204: null },
  },
  async ({ services, caller }) => {
    const outcome = await services.auth.sessions.endAll(caller.shopperId, caller.sessionId);
    if (outcome === 'session_ended') throw sessionEnded();
  },
);
