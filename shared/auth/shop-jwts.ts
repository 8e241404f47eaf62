import type { CryptoKey, JWTPayload, JWTVerifyGetKey } from 'jose';
import { Fault, messageOf } from '../runtime/fault.ts';
import { isName, NAME_RULE } from '../runtime/ids.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { required } from '../runtime/settings.ts';
import { Jwks } from './jwks.ts';

const CLOCK_TOLERANCE_SECONDS = 5;

export type Claims = Readonly<Record<string, unknown>>;
export type JwtVerdict = { shopperId: string; claims: Claims; expiresAtMs: number } | { refusal: string };
export type JwtVerifier = (token: string) => Promise<JwtVerdict>;

/** Verifies the JWTs that the shop itself issues. Until it is set up, it refuses them all. */
export function jwtVerifier(runtime: Runtime): JwtVerifier {
  const { settings } = runtime;
  const { jwtIssuer: issuer, jwtAudience: audience, jwtAlgorithm: algorithm, jwtShopperClaim } = settings;
  if (issuer === undefined || audience === undefined || algorithm === undefined) {
    return async () => ({ refusal: 'JWTs are off until BREAKWATER_JWT_ISSUER, _AUDIENCE and _ALGORITHM are all set.' });
  }
  const source = algorithm.startsWith('HS')
    ? required(settings, 'jwtSecret')
    : new Jwks(required(settings, 'jwksUrl'), runtime);
  let key: CryptoKey | JWTVerifyGetKey | undefined;
  const rules = { issuer, algorithms: [algorithm], requiredClaims: ['exp'] };
  let jose: typeof import('jose/jwt/verify') | undefined;

  return async (token) => {
    jose ??= await import('jose/jwt/verify');
    key ??= source instanceof Jwks ? source.find : await importSecret(source, algorithm);
    try {
      const clock = { currentDate: new Date(runtime.now()), clockTolerance: CLOCK_TOLERANCE_SECONDS };
      const { payload } = await jose.jwtVerify(token, key as JWTVerifyGetKey, { ...rules, ...clock });
      if (isFor(audience, payload)) return shopperIn(payload, jwtShopperClaim);
      return {
        refusal: 'The JWT is not valid: its "aud", or without one its "azp" or "client_id", is for someone else.',
      };
    } catch (error) {
      if (error instanceof Fault) throw error;
      return { refusal: `The JWT is not valid: ${messageOf(error).slice(0, 160)}.` };
    }
  };
}

/** Clerk's tokens have `azp` in place of `aud`, and Cognito's access tokens `client_id`. */
function isFor(audience: string, { aud, azp, client_id }: JWTPayload): boolean {
  return (aud === undefined ? [azp, client_id] : [aud].flat()).includes(audience);
}

function shopperIn(payload: JWTPayload, claim: string): JwtVerdict {
  const shopperId = Number.isSafeInteger(payload[claim]) ? String(payload[claim]) : payload[claim];
  if (typeof shopperId !== 'string' || !isName(shopperId)) return { refusal: `The JWT's "${claim}" ${NAME_RULE}.` };
  return { shopperId, claims: payload, expiresAtMs: (payload.exp ?? 0) * 1000 };
}

/** A key, where jose would import bytes again for every token, and copy the token for a function. */
function importSecret(secret: string, algorithm: string): Promise<CryptoKey> {
  const hmac = { name: 'HMAC', hash: `SHA-${algorithm.slice(2)}` };
  return crypto.subtle.importKey('raw', new TextEncoder().encode(secret), hmac, false, ['verify']);
}
