import { createHmac } from 'node:crypto';
import { drive, toWire } from './load.ts';

export const JWT_ENV = {
  BREAKWATER_JWT_ISSUER: 'https://shop.example',
  BREAKWATER_JWT_AUDIENCE: 'breakwater',
  BREAKWATER_JWT_ALGORITHM: 'HS256',
  BREAKWATER_JWT_SECRET: 'a secret that only this benchmark uses',
};

const bearer = (token: string) => ({ authorization: `Bearer ${token}` });
const newShoppers = (count: number) => Array.from({ length: count }, () => crypto.randomUUID());

const encode = (value: object) => Buffer.from(JSON.stringify(value)).toString('base64url');

/** The headers of a shopper. The token is signed here without awaiting, so that a load can make one as it sends. */
export function jwtOf(sub: string) {
  const iat = Math.floor(Date.now() / 1000);
  const claims = {
    iss: JWT_ENV.BREAKWATER_JWT_ISSUER,
    aud: JWT_ENV.BREAKWATER_JWT_AUDIENCE,
    sub,
    iat,
    exp: iat + 3600,
  };
  const signed = `${encode({ alg: 'HS256' })}.${encode(claims)}`;
  return bearer(`${signed}.${createHmac('sha256', JWT_ENV.BREAKWATER_JWT_SECRET).update(signed).digest('base64url')}`);
}

/** Each makes the headers of `count` new shoppers. */
export const CREDENTIALS = {
  'the server key': async (fleet, count: number) =>
    newShoppers(count).map((id) => ({ ...fleet.server.headers, 'shopper-id': id })),

  async 'a session token'(fleet, count: number) {
    const [ids, credentials] = [newShoppers(count), []];
    const next = (n: number) => ({
      wire: toWire({
        method: 'POST',
        path: '/v1/sessions',
        headers: fleet.server.headers,
        body: { shopperId: ids[n] },
      }),
      check: (status: number, body: string) => status === 201 && credentials.push(bearer(JSON.parse(body).token)),
    });
    await drive({ urls: fleet.urls, seconds: 300, total: count, next });
    return credentials;
  },

  'a JWT (HS256)': async (_fleet, count: number) => newShoppers(count).map(jwtOf),
};
