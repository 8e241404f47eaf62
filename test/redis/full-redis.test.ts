import { expect, test } from 'vitest';
import { openSale, startShop } from '../sales/sale-kit.ts';
import { createInstance } from '../support/instance.ts';

test('with Redis full, shoppers still read, buy and log out', async () => {
  await using stores = await startShop();
  const first = createInstance(stores);
  const sale = await openSale(first);
  const logIn = async () => (await first.server.post('/v1/sessions', { shopperId: 'ann' })).body.token;
  const tokens = [await logIn(), await logIn()];
  await stores.redis.config('SET', 'maxmemory', '1');

  // An hour on, so that each session's expiry is due to slide.
  const later = createInstance(stores, {}, { now: () => Date.now() + 3_600_000 });
  const [phone, laptop] = tokens.map((token) => later.withToken(token));
  expect((await later.public.get('/v1/products/shoe')).status).toBe(200);
  expect((await later.public.get(`/v1/sales/${sale.id}`)).status).toBe(200);
  expect((await phone.get('/v1/cart')).status).toBe(200);
  const lines = [{ itemId: 'a', quantity: 1 }];
  expect((await phone.post(`/v1/sales/${sale.id}/reservations`, { lines }, { 'Idempotency-Key': 'a' })).status).toBe(
    201,
  );

  expect((await phone.delete('/v1/sessions/current')).status).toBe(204);
  expect((await laptop.delete('/v1/sessions')).status).toBe(204);
  expect(await stores.redis.keys('*:sessions:*')).toEqual([]);
  expect(later.services.redis.guard.isOpen).toBe(false);
});
