import * as fc from 'fast-check';
import { beforeEach, describe, expect, it } from 'vitest';
import { outcomeOf, times } from '../sales/sale-kit.ts';
import { eventually } from '../support/eventually.ts';
import { runtimes } from '../support/fleet.ts';
import { type Instance, useShop, useStores } from './shop.ts';

const MAX_LATITUDE = 85.05112878;
const INSERT = 'insert into breakwater.stores (id, name, longitude, latitude)';

const put = (app, id, longitude, latitude, fields = {}) =>
  app.admin.put(`/v1/admin/stores/${id}`, { name: `Store ${id}`, longitude, latitude, ...fields });
const search = (app, query) => app.public.get(`/v1/stores?${new URLSearchParams(query)}`);
const idsNear = async (app, query) => (await search(app, query)).body.items.map(({ id }) => id);

async function removeAll(stores, app) {
  await stores.sql('truncate breakwater.stores');
  // Any write through the API replays what SQL did before it.
  await app.admin.delete('/v1/admin/stores/none');
}

describe.each(runtimes)('nearby stores on %s', (runtime) => {
  const shop = useShop(runtime);
  const LONDON = { longitude: -0.1276, latitude: 51.5072 };
  beforeEach(() => removeAll(shop.stores, shop.app));

  it('finds stores nearest first, with distances, and follows their changes', async () => {
    const { app } = shop;
    expect(await idsNear(app, LONDON)).toEqual([]);
    expect((await put(app, 'paris', 2.3522, 48.8566, { details: { hours: '9-18' } })).status).toBe(201);
    await put(app, 'soho', -0.1365, 51.5136);
    await put(app, 'oxford', -1.2577, 51.752);

    const { body } = await search(app, { ...LONDON, radiusMeters: 400_000 });
    expect(body.items.map(({ id, distanceMeters }) => [id, Math.round(distanceMeters / 1000)])).toEqual([
      ['soho', 1],
      ['oxford', 83],
      ['paris', 344],
    ]);
    const paris = {
      id: 'paris',
      name: 'Store paris',
      longitude: 2.3522,
      latitude: 48.8566,
      details: { hours: '9-18' },
    };
    expect(body.items[2]).toMatchObject(paris);
    expect((await app.public.get('/v1/stores/paris')).body).toEqual(paris);
    expect(await idsNear(app, LONDON)).toEqual(['soho']);
    expect(await idsNear(app, { ...LONDON, radiusMeters: 400_000, limit: 2 })).toEqual(['soho', 'oxford']);

    expect((await put(app, 'oxford', -0.1277, 51.5072)).status).toBe(200);
    expect(await idsNear(app, LONDON)).toEqual(['oxford', 'soho']);
    await app.admin.delete('/v1/admin/stores/oxford');
    expect(await idsNear(app, { ...LONDON, limit: 1 })).toEqual(['soho']);
    expect(outcomeOf(await app.public.get('/v1/stores/oxford'))).toBe('404 not_found');

    const { body: page } = await app.admin.get('/v1/admin/stores?limit=1');
    expect(page).toEqual({ items: [paris], nextCursor: 'paris' });
    expect((await app.admin.get('/v1/admin/stores?cursor=paris')).body.items).toMatchObject([{ id: 'soho' }]);
  });

  it('finds a store written in SQL, and again after Redis has lost the index', async () => {
    const tokyo = { longitude: 139.69, latitude: 35.69 };
    await shop.stores.sql(`${INSERT} values ('tokyo', 'Tokyo', 139.7, 35.7)`);
    await eventually(async () => expect(await idsNear(shop.app, tokyo)).toEqual(['tokyo']));
    await shop.stores.redis.del('bw:storefront:store-index:v1');
    expect(await idsNear(shop.app, tokyo)).toEqual(['tokyo']);
    await shop.stores.faults.redis.flush();
    expect(await times(10, () => idsNear(shop.app, tokyo))).toEqual(Array(10).fill(['tokyo']));
  });

  it('refuses coordinates that Redis cannot index', async () => {
    for (const reply of [await put(shop.app, 'pole', 0, 86), await search(shop.app, { longitude: 0, latitude: -86 })]) {
      expect(reply.body.detail).toMatch(/latitude: must be from -85.05112878 to 85.05112878, .*Redis can index/);
    }
    for (const wrong of [{ longitude: 181 }, { latitude: '' }, { latitude: 'north' }, { radiusMeters: 0 }]) {
      expect(outcomeOf(await search(shop.app, { ...LONDON, ...wrong }))).toBe('400 invalid_request');
    }
    await expect(shop.stores.sql(`${INSERT} values ('pole', 'Pole', 0, 'NaN')`)).rejects.toThrow('latitude_is_within');
  });
});

describe("the stores' index", () => {
  const shop = useStores();
  const HOME = { longitude: 10, latitude: 10 };
  const indexLoads = (meter) => meter.statements.filter((text) => text.includes('as places'));
  let app: Instance;
  beforeEach(async () => {
    app = shop.instance();
    await removeAll(shop.stores, app);
  });

  it('answers for any number of unknown ids with 4 statements at most, and still finds a new store', async () => {
    await put(app, 'first', 10, 10);
    const meter = await shop.stores.meter();
    for (let n = 0; n < 100; n++) expect((await app.server.get(`/v1/stores/no-${n}`)).status).toBe(404);
    expect(meter.statements.filter((text) => text.includes('breakwater.stores')).length).toBeLessThanOrEqual(4);
    await put(app, 'no-7', 10, 10);
    expect((await app.public.get('/v1/stores/no-7')).status).toBe(200);
  });

  it('is not left behind by a rollback of Redis', async () => {
    await put(app, 'first', 10, 10);
    await search(app, HOME);
    const rollBack = await shop.stores.faults.redis.snapshot();
    await put(app, 'second', 10, 10.1);
    await search(app, HOME);
    await rollBack();
    await eventually(async () => expect(await idsNear(app, HOME)).toEqual(['first', 'second']));
  });

  it('is rebuilt again when a slow rebuild lands after a newer one', async () => {
    await put(app, 'mover', 10, 10.2);
    const held = shop.stores.faults.postgres.holdReply('as places');
    const slow = search(shop.instance(), HOME);
    await held.reached;
    await put(app, 'mover', 50, 50);
    await shop.stores.redis.del('bw:storefront:store-index-lease:v1');
    expect(await idsNear(app, HOME)).not.toContain('mover');
    held.release();
    await slow;
    expect(await idsNear(app, HOME)).not.toContain('mover');
  });

  it('is rebuilt though the reply to its last step is lost', async () => {
    await put(app, 'first', 10, 10);
    await search(app, HOME);
    await put(app, 'first', 10, 10.02);
    const lost = shop.stores.faults.redis.holdReply(/store-index-stamp.*:staged:/);
    const searching = idsNear(app, HOME);
    await lost.reached;
    lost.drop();
    expect(await searching).toContain('first');
  });

  it('is rebuilt once for a crowd on several instances, and not for a change of name', async () => {
    await put(app, 'first', 10, 10.01);
    const [apps, meter] = [[app, shop.instance(), shop.instance()], await shop.stores.meter()];
    await times(30, (n) => idsNear(apps[n % 3], HOME));
    await put(app, 'first', 10, 10.01, { name: 'Renamed' });
    expect((await search(app, HOME)).body.items[0].name).toBe('Renamed');
    expect(indexLoads(meter)).toHaveLength(1);
  });

  it('agrees with the haversine formula, also at the edges of the map', async () => {
    const degrees = (limit) =>
      fc.oneof(
        fc.integer({ min: -1e6, max: 1e6 }).map((n) => (n / 1e6) * limit),
        fc.constantFrom(-limit, limit),
      );
    const point = fc.record({ longitude: degrees(180), latitude: degrees(MAX_LATITUDE) });
    const places = await fc.sample(point, { seed: 1, numRuns: 90 });
    await times(places.length, (n) => put(app, `s${n}`, places[n].longitude, places[n].latitude));

    const radius = fc.integer({ min: 0, max: 100 }).map((step) => 20_040_000 ** (step / 100));
    const agrees = fc.asyncProperty(point, radius, async (center, radiusMeters) => {
      const { items } = (
        await app.server.get(`/v1/stores?${new URLSearchParams({ ...center, radiusMeters, limit: 100 })}`)
      ).body;
      const found = new Map(items.map(({ id, distanceMeters }) => [id, distanceMeters]));
      for (const [n, place] of places.entries()) {
        const meters = metersBetween(center, place);
        if (meters < radiusMeters - 2) expect(Math.abs(found.get(`s${n}`) - meters)).toBeLessThan(2);
        if (meters > radiusMeters + 2) expect(found.has(`s${n}`)).toBe(false);
      }
      expect([...found.values()]).toEqual([...found.values()].sort((a, b) => a - b));
    });
    await fc.assert(agrees, { seed: 1, numRuns: 200 });
  });

  it('holds 50,000 stores, and no more', async () => {
    await shop.stores.sql(`${INSERT} select n, 'Store', n / 1000.0, 0 from generate_series(1, 50000) n`);
    expect([await put(app, 'more', 0, 0), await put(app, '1', 0, 0)].map(outcomeOf)).toEqual([
      '409 too_many_stores',
      '200',
    ]);
    expect(await idsNear(app, { longitude: 51, latitude: 0, radiusMeters: 2e5, limit: 2 })).toEqual(['50000', '49999']);
    expect(await shop.stores.redis.zcard('bw:storefront:store-index:v1')).toBe(50_000);
  });
});

function metersBetween(a, b) {
  const radians = (degrees) => (degrees * Math.PI) / 180;
  const haversine = (degrees) => Math.sin(radians(degrees) / 2) ** 2;
  const across = Math.cos(radians(a.latitude)) * Math.cos(radians(b.latitude)) * haversine(a.longitude - b.longitude);
  return 2 * 6_372_797.560856 * Math.asin(Math.min(1, Math.sqrt(haversine(a.latitude - b.latitude) + across)));
}
