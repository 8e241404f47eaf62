import { LRUCache } from 'lru-cache';
import type { Runtime } from '../runtime/runtime.ts';
import type { Signer } from '../runtime/signer.ts';
import type { Soon } from '../runtime/soon.ts';
import { readToken } from './session-tokens.ts';
import type { Sessions } from './sessions.ts';
import { type Claims, jwtVerifier } from './shop-jwts.ts';

const JWT = /^[\w-]+\.[\w-]+\.[\w-]+$/;
const MAX_JWT_LENGTH = 12_288;
const REMEMBERED_CHARACTERS = 2_000_000;
/** After this long a JWT is verified again, so that a withdrawn key stops working. */
const REMEMBERED_MS = 60_000;

export const NOT_VALID = 'The key or token is not valid.';
export const SESSION_ENDED = 'The session has ended.';

/** A JWT names no session. */
export type TokenCheck = { shopperId: string; sessionId?: string; claims?: Claims } | { refusal: string };

export type TokenVerifier = (token: string) => Soon<TokenCheck>;

/** Tells whose token this is by its signature alone, so that a forgery or a lost sale costs no store call. */
export function tokenVerifier(runtime: Runtime, signer: Signer, sessions: Sessions): TokenVerifier {
  const verifyJwt = jwtVerifier(runtime);
  const goodJwts = new LRUCache<string, { shopperId: string; claims: Claims; untilMs: number }>({
    maxSize: REMEMBERED_CHARACTERS,
    sizeCalculation: (_good, token) => token.length,
  });

  return (token) => {
    const session = readToken(signer, token);
    if (session !== undefined) return sessions.isKnownToHaveEnded(session) ? { refusal: SESSION_ENDED } : session;
    const known = goodJwts.get(token);
    if (known !== undefined && known.untilMs > runtime.now()) return known;
    if (token.startsWith('bws_') || token.length > MAX_JWT_LENGTH || !JWT.test(token)) return { refusal: NOT_VALID };
    const verdict = verifyJwt(token);
    // A shared secret is checked at once, which costs about as much as remembering a crowd's tokens would.
    if (!(verdict instanceof Promise)) return verdict;
    return verdict.then((found) => {
      if ('refusal' in found) return found;
      goodJwts.set(token, { ...found, untilMs: Math.min(found.expiresAtMs, runtime.now() + REMEMBERED_MS) });
      return found;
    });
  };
}
