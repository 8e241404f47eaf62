import { Hono } from 'hono';
import { jwtVerify } from 'jose/jwt/verify';

/**
 * The same requests as Breakwater takes, through a rival's `open(stock, units)` and `reserve(order)`. `stock` names one
 * item of one sale. A shopper brings a JWT, which is checked as Breakwater checks it.
 */
export function saleApp(env, { open, reserve }) {
  const rules = { issuer: env.BREAKWATER_JWT_ISSUER, audience: env.BREAKWATER_JWT_AUDIENCE, algorithms: ['HS256'] };
  const secret = new TextEncoder().encode(env.BREAKWATER_JWT_SECRET);
  let key: CryptoKey | undefined;
  return new Hono()
    .put('/v1/admin/sales/:id', async (c) => {
      for (const { id, initialStock } of (await c.req.json()).items)
        await open(`${c.req.param('id')}:${id}`, initialStock);
      return c.json({}, 201);
    })
    .post('/v1/sales/:id/reservations', async (c) => {
      key ??= await crypto.subtle.importKey('raw', secret, { name: 'HMAC', hash: 'SHA-256' }, false, ['verify']);
      const { payload } = await jwtVerify(c.req.header('Authorization').slice('Bearer '.length), key, rules);
      const [sale, { lines }] = [c.req.param('id'), await c.req.json()];
      const [{ itemId, quantity }] = lines;
      const code = await reserve({ sale, stock: `${sale}:${itemId}`, shopper: payload.sub, quantity });
      return code === 'held' ? c.json({ state: 'held', lines }, 201) : c.json({ code }, 409);
    });
}
