import * as fc from 'fast-check';
import { beforeEach, describe, expect, it } from 'vitest';
import { outcomeOf, tally, times } from '../sales/sale-kit.ts';
import { eventually } from '../support/eventually.ts';
import { runtimes } from '../support/fleet.ts';
import { logIn, useShop, useStores } from './shop.ts';

const put = (app, path, value, isPublic?) => app.admin.put(`/v1/admin/config/${path}`, { value, public: isPublic });

describe.each(runtimes)('config on %s', (runtime) => {
  const shop = useShop(runtime);

  it('is private unless marked public', async () => {
    const { app } = shop;
    expect((await put(app, 'checkout/banner', { z: 1, a: [null] }, true)).status).toBe(201);
    await put(app, 'checkout/margin', 0.4);
    await put(app, 'internal/note', null);

    const ann = app.withToken(await logIn(app, 'ann'));
    expect((await ann.get('/v1/config/checkout')).text).toBe(
      '{"module":"checkout","values":{"banner":{"z":1,"a":[null]}}}',
    );
    for (const path of [
      'checkout/margin',
      'internal',
      'internal/note',
      'unknown',
      'checkout/constructor',
      '__proto__',
    ]) {
      expect(outcomeOf(await ann.get(`/v1/config/${path}`))).toBe('404 not_found');
    }
    const { body, headers } = await app.server.get('/v1/config/internal/note');
    expect(body).toEqual({ module: 'internal', key: 'note', value: null, public: false });
    expect(headers.get('cache-control')).toBe('no-store');
    expect(Object.keys((await app.server.get('/v1/config/checkout')).body.values)).toEqual(['banner', 'margin']);
    expect((await app.admin.get('/v1/admin/config')).body.items).toEqual([
      { module: 'checkout' },
      { module: 'internal' },
    ]);
    expect(outcomeOf(await app.server.put('/v1/admin/config/a/b', { value: 1 }))).toBe('403 forbidden');
    expect(outcomeOf(await app.admin.put('/v1/admin/config/a/b', {}))).toBe('422 invalid_input');
  });

  it('is served from memory, and follows a write made here, elsewhere or in SQL', async () => {
    const { app } = shop;
    const read = (headers?) => app.public.get('/v1/config/flags/beta', headers);
    expect((await read()).status).toBe(404);
    await put(app, 'flags/beta', 1, true);
    expect((await read()).body.value).toBe(1);
    await eventually(async () => (await read()).headers.get('cache-status') === 'breakwater; hit; detail=memory');

    expect((await put(shop.instance(), 'flags/beta', 2, true)).status).toBe(200);
    expect((await read({ 'Cache-Control': 'no-cache' })).body.value).toBe(2);
    await shop.stores.sql(`update breakwater.config set is_public = false where module = 'flags'`);
    await eventually(async () => (await read()).status === 404);
    expect((await app.admin.delete('/v1/admin/config/flags/beta')).status).toBe(204);
    expect((await app.server.get('/v1/config/flags')).status).toBe(404);
  });
});

describe('config', () => {
  const shop = useStores();
  beforeEach(() => shop.stores.sql('truncate breakwater.config'));

  it('gives back any JSON under any key', async () => {
    const app = shop.instance();
    const key = fc.constantFrom('__proto__', 'constructor', '007', 'größe');
    const survives = fc.asyncProperty(key, fc.jsonValue({ maxDepth: 4 }), async (name, value) => {
      await put(app, `${name}/${name}`, value, true);
      const expected = JSON.stringify({ module: name, values: { [name]: value } });
      expect((await app.public.get(`/v1/config/${name}`)).text).toBe(expected);
    });
    await fc.assert(survives, { seed: 1, numRuns: 30 });
  });

  it("shows a shop's own code what is public, when that passes no options", async () => {
    const app = shop.instance();
    await put(app, 'theme/color', 'teal', true);
    await put(app, 'theme/margin', 0.4);
    const { config } = await app.services.load('storefront');
    expect((await config.values('theme')).value).toBe('{"color":"teal"}');
    expect((await config.entry('theme', 'margin')).value).toBeUndefined();
  });

  it('keeps a module small enough to cache, also when its writers race', async () => {
    const app = shop.instance();
    const replies = await times(20, (n) => put(app, `large/${n}`, 'x'.repeat(60_000)));
    expect(tally(replies)).toEqual({ 201: 8, '409 module_too_large': 12 });
    const [key] = Object.keys((await app.server.get('/v1/config/large')).body.values);
    expect((await put(app, `large/${key}`, 'y'.repeat(60_000))).status).toBe(200);
    expect(outcomeOf(await put(app, 'other/key', 'x'.repeat(70_000)))).toBe('422 invalid_input');
  });

  it('has 1,000 modules at most', async () => {
    await shop.stores.sql(`insert into breakwater.config select n, 'key', '1' from generate_series(1, 1000) n`);
    const replies = [await put(shop.instance(), 'more/key', 1), await put(shop.instance(), '7/more', 1)];
    expect(replies.map(outcomeOf)).toEqual(['409 too_many_modules', '201']);
  });
});
