import { describe, expect, it } from 'vitest';
import { outcomeOf, times } from '../sales/sale-kit.ts';
import { runtimes } from '../support/fleet.ts';
import { putProduct, putProducts, storefrontCalls, useShop, useStores } from './shop.ts';

const DAY_MS = 86_400_000;
const today = Date.now();
const dayAgo = (days) => new Date(today - days * DAY_MS).toISOString().slice(0, 10);

const count = async (app, query = {}) => (await app.server.get(`/v1/visitors?${new URLSearchParams(query)}`)).body;
const record = (app, visits) => app.server.post('/v1/visits/batch', { visits });

describe.each(runtimes)('visitors on %s', (runtime) => {
  const shop = useShop(runtime, { BREAKWATER_TIME_ZONE: 'Asia/Kolkata', BREAKWATER_VISITOR_DAYS: '30' });

  it('counts a visitor once, for the site and for the product', async () => {
    const { app } = shop;
    await putProduct(app, 'hat');
    await times(12, (n) => app.public.post('/v1/visits', { visitorId: `v${n % 4}` }));
    expect((await app.public.post('/v1/visits', { visitorId: 'new', productId: 'hat' })).status).toBe(204);
    const refused = await app.public.post('/v1/visits', { visitorId: 'lost', productId: 'unknown' });
    expect(outcomeOf(refused)).toBe('404 unknown_product');

    const from = dayAgo(1);
    expect(await count(app, { from })).toMatchObject({ from, timeZone: 'Asia/Kolkata', visitors: 5 });
    expect((await count(app, { from, productId: 'hat' })).visitors).toBe(1);
    expect(outcomeOf(await app.public.get('/v1/visitors'))).toBe('401 unauthorized');
  });

  it("cuts days at the shop's midnight, and counts a range as a union", async () => {
    const [from, to] = [dayAgo(10), dayAgo(9)];
    const [before, after] = [`${from}T18:29:59Z`, `${from}T18:30:00Z`];
    const { body } = await record(shop.app, [
      { visitorId: 'both', at: before },
      { visitorId: 'both', at: after },
      { visitorId: 'late', at: after, productId: 'deleted' },
    ]);
    expect(body).toEqual({ unknownProductIds: ['deleted'] });
    expect(await count(shop.app, { from, to, daily: true })).toMatchObject({
      visitors: 2,
      days: [
        { day: from, visitors: 1 },
        { day: to, visitors: 2 },
      ],
    });
    expect(await shop.stores.redis.keys('*visitors*deleted*')).toEqual([]);
  });

  it('keeps the days that it is told to, and refuses the others whole', async () => {
    const at = (days) => `${dayAgo(days)}T06:00:00Z`;
    await record(shop.app, [{ visitorId: 'a', at: at(20) }]);
    const daysLeft = (await shop.stores.redis.ttl(`bw:storefront:visitors:${dayAgo(20)}:v1`)) / 86_400;
    expect(Math.abs(daysLeft - 10.5)).toBeLessThan(2);

    for (const stray of [at(31), at(-3)]) {
      const visits = [at(20), stray].map((time) => ({ visitorId: 'b', at: time }));
      expect(outcomeOf(await record(shop.app, visits))).toBe('422 day_out_of_range');
    }
    expect((await count(shop.app, { to: dayAgo(20) })).visitors).toBe(1);
    expect((await count(shop.app, { from: '0001-01-01' })).code).toBe('day_out_of_range');
    expect((await count(shop.app, { from: dayAgo(1), to: dayAgo(2) })).detail).toContain('must not be after');
  });
});

describe('visitor counts', () => {
  const shop = useStores();

  it('are within 3% for 20,000 visitors, at one call for 1,000 and 12 KB a day', async () => {
    const [app, meter, day] = [shop.instance(), await shop.stores.meter(), dayAgo(1)];
    for (let batch = 0; batch < 20; batch++) {
      await record(app, await times(1000, (n) => ({ visitorId: `${batch}-${n}`, at: `${day}T12:00:00Z` })));
    }
    expect(storefrontCalls(meter).length).toBeLessThanOrEqual(21);
    expect(Math.abs((await count(app, { to: day })).visitors / 20_000 - 1)).toBeLessThan(0.03);
    expect(await shop.stores.redis.strlen(`bw:storefront:visitors:${day}:v1`)).toBeLessThan(12_400);
  });

  it('take a batch in which every visit is to another product', async () => {
    const app = shop.instance();
    const ids = await putProducts(app, 'wide-', 1000);
    expect(
      (
        await record(
          app,
          ids.map((productId) => ({ visitorId: `to-${productId}`, productId })),
        )
      ).status,
    ).toBe(200);
    for (const productId of [ids[0], ids[999]]) expect((await count(app, { productId })).visitors).toBe(1);
  });

  it.each(['Mars/Olympus', '+05:30', 'CET'])('refuse the time zone %s', (name) => {
    expect(() => shop.instance({ BREAKWATER_TIME_ZONE: name })).toThrow('BREAKWATER_TIME_ZONE must be');
  });
});
