import type { JWTPayload, JWTVerifyGetKey } from 'jose';
import { Fault, messageOf } from '../runtime/fault.ts';
import { isName, NAME_RULE } from '../runtime/ids.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { required } from '../runtime/settings.ts';
import type { Soon } from '../runtime/soon.ts';
import { jwksFinder } from './jwks.ts';

const CLOCK_TOLERANCE_SECONDS = 5;
const decoder = new TextDecoder();

export type Claims = Readonly<Record<string, unknown>>;
export type JwtVerdict = { shopperId: string; claims: Claims; expiresAtMs: number } | { refusal: string };

/** Checks a JWT's signature, and throws if it is wrong. */
type Opener = (token: string) => Soon<JWTPayload>;

/** Verifies the JWTs that the shop itself issues. Until it is set up, it refuses them all. */
export function jwtVerifier(runtime: Runtime): (token: string) => Soon<JwtVerdict> {
  const { settings } = runtime;
  const { jwtIssuer: issuer, jwtAudience: audience, jwtAlgorithm: algorithm, jwtShopperClaim } = settings;
  if (issuer === undefined || audience === undefined || algorithm === undefined) {
    return () => ({ refusal: 'JWTs are off until BREAKWATER_JWT_ISSUER, _AUDIENCE and _ALGORITHM are all set.' });
  }
  const open = algorithm.startsWith('HS')
    ? bySecret(required(settings, 'jwtSecret'), algorithm)
    : byPublicKey(jwksFinder(required(settings, 'jwksUrl'), runtime), algorithm);

  function judge(payload: JWTPayload): JwtVerdict {
    const { iss, exp, nbf = 0, iat = 0 } = payload;
    const nowSeconds = Math.floor(runtime.now() / 1000);
    if (iss !== issuer) return refuse('its "iss" is not the one that is set');
    if (typeof exp !== 'number' || exp <= nowSeconds - CLOCK_TOLERANCE_SECONDS)
      return refuse('its "exp" is missing or past');
    if (typeof nbf !== 'number' || nbf > nowSeconds + CLOCK_TOLERANCE_SECONDS) return refuse('its "nbf" has not come');
    if (typeof iat !== 'number') return refuse('its "iat" is not a number');
    if (isFor(audience as string, payload)) return shopperIn(payload, jwtShopperClaim);
    return refuse('its "aud", or without one its "azp" or "client_id", is for someone else');
  }

  return (token) => {
    try {
      const opened = open(token);
      return opened instanceof Promise ? opened.then(judge, refuse) : judge(opened);
    } catch (error) {
      return refuse(error);
    }
  };
}

/** fast-jwt needs no thread pool, which on Node costs several times the HMAC. */
function bySecret(key: string, algorithm: string): Opener {
  const rules = { key, algorithms: [algorithm as 'HS256'], ignoreExpiration: true, ignoreNotBefore: true };
  let verify: Opener | undefined;
  return (token) =>
    verify?.(token) ??
    import('./secret-verifier.ts').then(({ createVerifier }) => {
      verify ??= createVerifier(rules);
      return verify(token);
    });
}

/** On workerd, fast-jwt cannot check these. */
function byPublicKey(find: JWTVerifyGetKey, algorithm: string): Opener {
  let jose: typeof import('jose/jws/compact/verify') | undefined;
  return async (token) => {
    jose ??= await import('jose/jws/compact/verify');
    const { payload } = await jose.compactVerify(token, find, { algorithms: [algorithm] });
    return { ...JSON.parse(decoder.decode(payload)) };
  };
}

function refuse(cause: unknown): JwtVerdict {
  if (cause instanceof Fault) throw cause;
  return { refusal: `The JWT is not valid: ${messageOf(cause).slice(0, 160).replace(/\.$/, '')}.` };
}

/** Clerk's tokens have `azp` in place of `aud`, and Cognito's access tokens `client_id`. */
function isFor(audience: string, { aud, azp, client_id }: JWTPayload): boolean {
  if (aud === undefined) return azp === audience || client_id === audience;
  return Array.isArray(aud) ? aud.includes(audience) : aud === audience;
}

function shopperIn(payload: JWTPayload, claim: string): JwtVerdict {
  const shopperId = Number.isSafeInteger(payload[claim]) ? String(payload[claim]) : payload[claim];
  if (typeof shopperId !== 'string' || !isName(shopperId)) return { refusal: `The JWT's "${claim}" ${NAME_RULE}.` };
  // Every byte that is not UTF-8 is decoded to this, which would make different shoppers one.
  if (shopperId.includes('\ufffd')) return refuse(`its "${claim}" is not UTF-8`);
  return { shopperId, claims: payload, expiresAtMs: (payload.exp ?? 0) * 1000 };
}
