import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Hono } from 'hono';
import { afterAll, expect, test } from 'vitest';
import { bundle } from '../../cli/build/bundle.ts';
import { createCache } from '../../exports/cache.ts';
import { cached } from '../../exports/hono.ts';
import { eventually } from '../support/eventually.ts';
import { startFleet } from '../support/fleet.ts';
import { createInstance } from '../support/instance.ts';
import { scratchDir } from '../support/scratch.ts';
import { PATIENT, startStores } from '../support/stores.ts';

const stores = await startStores();
afterAll(stores.stop);

let names = 0;

/** `handle` is behind the cache. Middleware before it gives each reply the number of its request. */
function shop(handle, options = {}, setUp = { redis: { url: stores.tcpEnv.REDIS_URL } }) {
  const cache = createCache({ ...setUp, name: `routes-${++names}`, env: PATIENT, writeLog: () => {} });
  stores.onStop(cache.close);
  const counts = { runs: 0, requests: 0 };
  const app = new Hono()
    .use((c, next) => {
      c.header('X-Request', String(++counts.requests));
      return next();
    })
    .all('/:slug', cached(cache, options), (c) => handle(c, ++counts.runs))
    .onError((error, c) => ('getResponse' in error ? error.getResponse() : c.text('Broken', 500)));
  const get = async (path = '/a', headers = {}) => app.request(path, { headers });
  return { counts, app, get, text: async (path?, headers?) => (await get(path, headers)).text() };
}

const countRuns = (c, runs) => c.text(String(runs));

test('a crowd runs the route once, and each gets its reply with headers of its own', async () => {
  const { get, counts } = shop((c) => sleep(20).then(() => c.json({ a: 1 }, 200, { 'X-Own': 'yes' })));
  const replies = await Promise.all(Array.from({ length: 30 }, () => get()));
  for (const reply of replies) expect([await reply.json(), reply.headers.get('x-own')]).toEqual([{ a: 1 }, 'yes']);
  expect(new Set(replies.map(({ headers }) => headers.get('x-request'))).size).toBe(30);
  expect(replies.filter(({ headers }) => headers.get('cache-status').includes('miss'))).toHaveLength(1);
  const unchanged = await get('/a', { 'if-none-match': replies[0].headers.get('etag') });
  expect([unchanged.status, counts.runs]).toEqual([304, 1]);
});

test.each([
  { authorization: 'Bearer ann' },
  { cookie: 'user=ann' },
  { 'cache-control': 'no-store' },
  { range: 'bytes=0-' },
])('a request with %o neither fills the cache nor reads it', async (headers) => {
  const { text } = shop(countRuns);
  expect([await text('/a', headers), await text(), await text('/a', headers), await text()]).toEqual([
    '1',
    '2',
    '3',
    '2',
  ]);
});

test.each([
  [200, { 'Set-Cookie': 'user=ann' }],
  [200, { 'Cache-Control': 'Private, max-age=60' }],
  [200, { 'Cache-Control': 'no-store' }],
  [200, { 'Cache-Control': 'public, max-age=0' }],
  [200, { 'Cache-Control': 'max-age=60', Age: '60' }],
  [200, { Expires: '0' }],
  [200, { Vary: '*' }],
  [302, {}],
  [404, {}],
  [500, {}],
])('a reply of %i with %o is never shared, even with requests that wait for it', async (status, headers) => {
  const { text } = shop((c, runs) => sleep(10).then(() => c.text(String(runs), status, headers)));
  const texts = [...(await Promise.all([text(), text(), text()])), await text()];
  expect(texts.sort()).toEqual(['1', '2', '3', '4']);
});

test.each([
  ['Cache-Control', 'public, max-age=60', 'private'],
  ['Vary', 'Origin', 'X-User'],
])("an earlier middleware's %s does not hide the route's own", async (name, usual, own) => {
  const app = new Hono()
    .use((c, next) => {
      c.header(name, usual);
      c.header('X-Outer', 'kept');
      return next();
    })
    .get('/', cached(createCache()), (c) => c.text(c.req.header('x-user'), 200, { [name]: own }));
  for (const user of ['ann', 'bob', 'ann']) {
    const reply = await app.request('/', { headers: { 'x-user': user } });
    expect([await reply.text(), reply.headers.get('x-outer')]).toEqual([user, 'kept']);
    expect(reply.headers.get(name)).toContain(own);
  }
});

test('isPersonal adds to what is personal, and only ignoreCookies takes from it', async () => {
  const own = shop(countRuns, { isPersonal: (c) => c.req.header('x-user') !== undefined });
  for (const name of ['x-user', 'authorization', 'cookie']) await own.get('/a', { [name]: 'ann' });
  expect(await own.text()).toBe('4');
  const { text } = shop(countRuns, { ignoreCookies: true });
  const texts = [await text('/a', { cookie: 'a=1' }), await text(), await text('/a', { authorization: 'ann' })];
  expect(texts).toEqual(['1', '1', '2']);
});

test('each host has its own reply, also behind a proxy', async () => {
  const { text } = shop(countRuns);
  const behindProxy = (host) => text('/a', { 'x-forwarded-host': host });
  expect([await text('http://de.test/a'), await text('http://fr.test/a')]).toEqual(['1', '2']);
  expect([await behindProxy('de.test'), await behindProxy('fr.test'), await behindProxy('de.test')]).toEqual([
    '3',
    '4',
    '3',
  ]);
});

test('a route that is behind cached() twice is refused, and does not wait for itself', async () => {
  const cache = createCache();
  const app = new Hono()
    .get('/', cached(cache), cached(cache), (c) => c.text('Mug'))
    .onError((error, c) => c.text(error.message, 500));
  expect(await (await app.request('/')).text()).toContain('twice');
});

test('in memory alone, no-cache does not run the route', async () => {
  const { text } = shop(countRuns, {}, {});
  expect([await text(), await text('/a', { 'cache-control': 'no-cache' })]).toEqual(['1', '1']);
});

test('a proxied reply keeps the age that it came with', async () => {
  const { get } = shop((c) => c.text('Mug', 200, { 'Cache-Control': 'max-age=600', Age: '500' }));
  await get();
  expect(Number((await get()).headers.get('age'))).toBeGreaterThanOrEqual(500);
});

test('each value of a header that Vary names has its own reply', async () => {
  const { text, counts } = shop((c) =>
    c.text(c.req.header('accept-language') ?? 'none', 200, { Vary: 'Accept-Language' }),
  );
  const ask = (language) => text('/a', language === 'none' ? {} : { 'accept-language': language });
  const languages = ['de', 'fr', 'none', 'fr', 'de'];
  for (let round = 0; round < 2; round++) expect(await Promise.all(languages.map(ask))).toEqual(languages);
  expect(counts.runs).toBe(3);
});

test('the order of a query and its trackers make no key, and the route sees only what is in the key', async () => {
  const echo = (c) => c.json(c.req.query());
  const [all, listed] = [shop(echo), shop(echo, { query: ['q'] })];
  for (const query of ['a=1&b=2&utm_source=x', 'b=2&a=1'])
    expect(await all.text(`/a?${query}`)).toBe('{"a":"1","b":"2"}');
  expect(await all.text(`/a?a=${'x'.repeat(3000)}`)).toHaveLength(3008);
  for (const junk of [1, 2]) expect(await listed.text(`/a?junk=${junk}&q=mug`)).toBe('{"q":"mug"}');
  expect([all.counts.runs, listed.counts.runs]).toEqual([2, 1]);
});

test('a flood of queries is refused past its budget, and cached replies are not', async () => {
  const { get, counts } = shop(countRuns, { variantLoadsPerSecond: 5 });
  await get('/a?q=known');
  const startedAt = Date.now();
  const replies = await Promise.all(Array.from({ length: 300 }, (_, n) => get(`/a?junk=${n}`)));
  const allowed = 11 + (5 * (Date.now() - startedAt)) / 1000;
  expect(new Set(replies.map(({ status }) => status))).toEqual(new Set([200, 429]));
  expect(counts.runs).toBeLessThanOrEqual(allowed);
  expect((await stores.redis.keys(`*:entry:routes-${names}:*`)).length).toBeLessThanOrEqual(allowed);
  expect([(await get('/a?q=known', { 'cache-control': 'no-cache' })).status, (await get()).status]).toEqual([200, 200]);
});

test('an expired reply stands in while the route fails, and goes when it answers 404', async () => {
  let status = 200;
  const handle = (c) => (status === 500 ? Promise.reject(new Error('Down')) : c.text('Mug', status));
  const { get, counts } = shop(handle, { ttlMs: 20, staleMs: 60_000 });
  await get();
  status = 500;
  await eventually(async () => {
    const reply = await get();
    expect([await reply.text(), reply.headers.get('x-request')]).toEqual(['Mug', String(counts.requests)]);
    expect(reply.headers.get('cache-status')).toContain('stale');
  });
  status = 404;
  await eventually(async () => (await get()).status === 404);
  expect((await get()).status).toBe(404);
});

test("a proxied origin's bytes are kept whole, and a condition does not reach it", async () => {
  const bytes = Uint8Array.from({ length: 256 }, (_, n) => n);
  const proxy = (c) =>
    new Response(...(c.req.header('if-none-match') ? [null, { status: 304 }] : [bytes, { headers: { ETag: '"1"' } }]));
  const { get, counts } = shop(proxy);
  expect((await get('/a', { 'if-none-match': '"1"' })).status).toBe(304);
  expect([await (await get()).bytes(), counts.runs]).toEqual([bytes, 1]);
});

test('a large reply, a POST and a tag that cannot be one pass through', async () => {
  const { app, text, counts } = shop((c) => c.text('x'.repeat(2e6)), { tags: (c) => [c.req.param('slug')] });
  for (const path of ['/a', '/a', '/%00']) expect(await text(path)).toHaveLength(2e6);
  await app.request('/a', { method: 'POST' });
  expect(counts.runs).toBe(4);
});

test('a write in SQL invalidates the tag of its row, and a truncate those of all rows', async () => {
  await stores.sql(`create table goods (slug text); insert into goods values ('a'), ('b');
    select breakwater.attach('goods', 'good', 'slug')`);
  const { caches } = createInstance(stores, PATIENT).services;
  const { text } = shop(countRuns, { tags: (c) => [`good:${c.req.param('slug')}`] }, { caches });
  const after = async (statement) => {
    await stores.sql(statement);
    await caches.settle();
    return [await text('/a'), await text('/b')];
  };
  expect(await after('select')).toEqual(['1', '2']);
  expect(await after(`update goods set slug = slug where slug = 'b'`)).toEqual(['1', '3']);
  expect(await after('truncate goods')).toEqual(['4', '5']);
});

test("on workerd, a crowd runs the route once, and a refresh outlives its request, with no waitUntil of the shop's own", async () => {
  const dir = scratchDir();
  stores.onStop(dir.remove);
  const outfile = join(dir.path, 'worker.js');
  await bundle('workers', { entryPoints: ['test/cache/cached-app.ts'], outfile });
  await using fleet = await startFleet({
    runtime: 'workers',
    instances: 2,
    bundle: outfile,
    env: { ...stores.env, ...PATIENT },
  });
  const crowd = () => Promise.all(Array.from({ length: 40 }, (_, n) => fleet.instances[n % 2].public.get('/runs')));
  const runs = async () =>
    (await Promise.all(fleet.instances.map((one) => one.public.post('/runs')))).map(({ body }) => body);
  expect(new Set((await crowd()).map(({ text }) => text))).toEqual(new Set(['1']));
  // Each instance has a port, and so a key, of its own.
  expect(await runs()).toEqual([1, 1]);
  expect(new Set((await crowd()).map(({ text }) => text))).toEqual(new Set(['2']));
  const first = (await fleet.public.get('/time')).body;
  await eventually(async () => (await fleet.public.get('/time')).body > first);
  expect(fleet.logs()).not.toMatch(/fault|different request/);
});
