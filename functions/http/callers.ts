import type { Context } from 'hono';
import type { Claims } from '../../shared/auth/shop-jwts.ts';
import { SESSION_ENDED } from '../../shared/auth/shopper-tokens.ts';
import { fromHeaderText } from '../../shared/runtime/header-text.ts';
import { isName, NAME_RULE } from '../../shared/runtime/ids.ts';
import type { Services } from '../services.ts';
import { roleOf } from './keys.ts';
import { Problem } from './problems.ts';

/** Who may call a route. An admin may do whatever the server may. */
export type Access = 'public' | 'shopper' | 'shopper or server' | 'server' | 'admin';

export interface Caller {
  role: 'public' | 'shopper' | 'server' | 'admin';
  /** Whom the call acts for: the token's shopper, or the `Shopper-Id` that came with a key. */
  shopperId?: string;
  sessionId?: string;
  /** Those of the shop's own JWT. */
  claims?: Claims;
}

/** Checks the credential without calling a store. A public route takes a key, and ignores anything else. */
export async function identify(c: Context, services: Services, access: Access): Promise<Caller> {
  const bearer = bearerOf(c);
  const role = bearer === undefined ? undefined : roleOf(bearer, services.keys);
  if (access === 'public') return { role: role ?? 'public' };
  if (bearer === undefined) throw unauthorized('Send a key or a token as "Authorization: Bearer ...".');

  const caller: Caller = role ? { role, shopperId: shopperIdOf(c) } : await identifyShopper(bearer, services);
  if ((access === 'admin' && role !== 'admin') || (access === 'server' && role === undefined)) {
    throw new Problem(403, 'forbidden', `This route needs the ${access} key.`);
  }
  if (access === 'shopper' && caller.shopperId === undefined) {
    throw new Problem(400, 'invalid_request', 'This route acts for a shopper: send a Shopper-Id header with the key.');
  }
  return caller;
}

export function sessionEnded(): Problem {
  return unauthorized(SESSION_ENDED);
}

export function hasKey({ role }: Caller): boolean {
  return role === 'server' || role === 'admin';
}

export function bearerOf(c: Context): string | undefined {
  return /^Bearer +(\S+)$/i.exec(c.req.header('Authorization') ?? '')?.[1];
}

async function identifyShopper(token: string, services: Services): Promise<Caller> {
  const verdict = await services.auth.tokens.verify(token);
  if ('refusal' in verdict) throw unauthorized(verdict.refusal);
  return { role: 'shopper', ...verdict };
}

function shopperIdOf(c: Context): string | undefined {
  const header = c.req.header('Shopper-Id');
  if (header === undefined) return undefined;
  const shopperId = fromHeaderText(header);
  if (shopperId !== undefined && isName(shopperId)) return shopperId;
  throw new Problem(
    400,
    'invalid_request',
    `Shopper-Id ${NAME_RULE}. Beyond ASCII, send UTF-8'' and its percent-encoding.`,
  );
}

function unauthorized(detail: string): Problem {
  return new Problem(401, 'unauthorized', detail, {}, { 'WWW-Authenticate': 'Bearer' });
}
