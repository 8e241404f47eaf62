import assert from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { createCache } from '../../exports/cache.ts';
import { product } from '../catalog/products.ts';
import { eventually } from '../support/eventually.ts';
import { startStores } from '../support/stores.ts';
import { shelf } from './shelf.ts';

const stores = await startStores();
afterAll(stores.stop);

const FRESH = { skipMemory: true };
const keyOf = (name: string, key: string) => `bw:cache:entry:${name}:${key}:v2`;
const range = (length: number) => Array.from({ length }, (_, n) => `k${n}`);

test('concurrent misses share one lookup, one lease, one load and one fill', async () => {
  const { cache, caches, rows, loads, name } = shelf(stores);
  for (const key of range(50)) rows.set(key, { key });
  await caches.replay();
  const meter = await stores.meter();
  const [many, one] = await Promise.all([cache.getMany(['k3', 'nothing', ...range(50)]), cache.get('k7')]);
  expect([many.size, [...many.keys()][0], one]).toEqual([50, 'k3', { key: 'k7' }]);
  expect(loads).toHaveLength(1);
  expect(meter.redisCalls.filter((call) => call.includes(name))).toHaveLength(3);
});

test('a value is JSON on a miss as on a hit, and no reader can change it for another', async () => {
  const { cache, rows } = shelf(stores);
  rows
    .set('a', { when: new Date(0), list: [1] })
    .set('null', null)
    .set('zero', 0);
  const value = await cache.get('a');
  expect(value).toEqual({ when: '1970-01-01T00:00:00.000Z', list: [1] });
  expect(() => value.list.push(2)).toThrow(TypeError);
  expect([...(await cache.getMany(['null', 'zero'])).values()]).toEqual([null, 0]);
});

test('an earlier answer does not stand for a key that has been invalidated', async () => {
  const { cache, rows } = shelf(stores);
  rows.set('a', 'old');
  await cache.get('a');
  const last = cache.freshness.memory.get(`${cache.policy.name}:a`);
  last.hits = 1;
  await cache.invalidate('a');
  expect(cache.peekMany(['a'], [last])[0]).toBeUndefined();
});

test('keys that look alike stay apart', async () => {
  const { cache, rows, open } = shelf(stores);
  const keys = ['', ' ', 'a:b', 'a%3Ab', 'a b\n', 'a:v1', '靴', '-'];
  for (const key of keys) rows.set(key, key);
  for (const reader of [cache, open().cache]) expect([...(await reader.getMany(keys)).values()]).toEqual(keys);
});

test('invalidation by key, by tag and of the whole cache reaches what it names and no more', async () => {
  const { cache, caches, rows, open } = shelf(stores, { tags: (key) => [`letter ${key[0]}`] });
  const other = open().cache;
  const keys = ['a1', 'a2', 'b1', 'c1'];
  const after = async (value: number, invalidate) => {
    for (const key of keys) rows.set(key, value);
    await invalidate();
    const [here, there] = [await cache.getMany(keys), await other.getMany(keys, FRESH)];
    expect(there).toEqual(here);
    return [...here.values()];
  };
  expect(await after(1, () => {})).toEqual([1, 1, 1, 1]);
  expect(await after(2, () => cache.invalidate('b1'))).toEqual([1, 1, 2, 1]);
  expect(await after(3, () => caches.invalidateTags('letter a'))).toEqual([3, 3, 2, 1]);
  expect(await after(4, () => cache.clear())).toEqual([4, 4, 4, 4]);
  expect(await after(5, () => caches.disown())).toEqual([5, 5, 5, 5]);
});

test("a rush of one family's tags drops that family from memory, and nothing else", async () => {
  const tags = (key: string) => (key === 'plain' ? [] : [key]);
  const { cache, caches, rows } = shelf(stores, { tags });
  const keys = ['orders:k7', 'orders:quiet', 'brands:acme', 'plain'];
  for (const key of keys) rows.set(key, 'old');
  await cache.getMany(keys);
  rows.set('orders:k7', 'new');
  await caches.invalidateTags(range(2000).map((key) => `orders:${key}`));
  expect(await cache.readMany(keys)).toMatchObject([
    { value: 'new', tier: 'database' },
    { value: 'old', tier: 'redis' },
    { value: 'old', tier: 'memory' },
    { value: 'old', tier: 'memory' },
  ]);
});

test('a load that a tag overtakes is kept nowhere', async () => {
  const { cache, caches, rows, loads, state, open } = shelf(stores, { tags: () => ['overtaken'] });
  const gate = Promise.withResolvers();
  rows.set('a', 'old');
  state.gate = gate.promise;
  const slow = cache.get('a');
  await eventually(() => loads.length === 1);
  rows.set('a', 'new');
  await caches.invalidateTags('overtaken');
  gate.resolve();
  await slow;
  expect([await cache.get('a'), await open().cache.get('a')]).toEqual(['new', 'new']);
});

test('fixed expiry is exact, and spread expiry covers the last fifth', async () => {
  const ttlsOf = async (mode: string) => {
    const { cache, rows, name } = shelf(stores, { expiry: { mode, ttlMs: 1e7 } });
    for (const key of range(100)) rows.set(key, 1);
    await cache.getMany(range(100));
    const ttls = await Promise.all(range(100).map((key) => stores.redis.pttl(keyOf(name, key))));
    return [Math.min(...ttls), Math.max(...ttls)].map((ttl) => Math.round(ttl / 1e6));
  };
  expect([await ttlsOf('fixed'), await ttlsOf('spread')]).toEqual([
    [10, 10],
    [8, 10],
  ]);
});

test('past a fixed expiry a reader waits for the new value', async () => {
  const { cache, rows } = shelf(stores, { expiry: { mode: 'fixed', ttlMs: 50 } });
  rows.set('a', 'old');
  await cache.get('a');
  rows.set('a', 'new');
  await sleep(55);
  expect(await cache.read('a')).toMatchObject({ value: 'new', tier: 'database' });
});

test('past a logical expiry readers get the old value while one of them refreshes it', async () => {
  const { cache, rows, loads, state, open } = shelf(stores, { expiry: { mode: 'logical', ttlMs: 50 } });
  const readers = [cache, open().cache, open().cache];
  rows.set('a', 'old');
  await cache.get('a');
  const gate = Promise.withResolvers();
  state.gate = gate.promise;
  rows.set('a', 'new');
  await sleep(55);
  for (let round = 0; round < 3; round++) for (const reader of readers) expect(await reader.get('a')).toBe('old');
  await eventually(() => loads.length === 2);
  gate.resolve();
  for (const reader of readers) await eventually(async () => (await reader.get('a')) === 'new');
});

test('a cache that never expires is filled and refreshed by the scheduled function alone', async () => {
  const { cache, rows, loads, runScheduled } = shelf(stores, { expiry: { mode: 'never', keys: async () => ['a'] } });
  for (const value of ['old', 'new']) {
    rows.set('a', value);
    await runScheduled();
    expect(await cache.read('a', FRESH)).toMatchObject({ value, tier: 'redis' });
  }
  expect(loads).toEqual([['a'], ['a']]);
});

test.each([
  [30_000, 1],
  [0, 3],
])('with absentMs %i, three reads of an absent key load it %i times', async (absentMs, count) => {
  const { cache, loads } = shelf(stores, { absentMs });
  for (let n = 0; n < 3; n++) expect(await cache.get('nothing')).toBeUndefined();
  expect(loads).toHaveLength(count);
});

test('a new version reads nothing of the old one, and an invalidation reaches both', async () => {
  const { cache, rows, open } = shelf(stores);
  const next = open({ version: 2 }).cache;
  rows.set('a', 1);
  await cache.get('a');
  rows.set('a', 2);
  expect(await next.get('a')).toBe(2);
  rows.set('a', 3);
  await cache.invalidate('a');
  expect(await next.get('a', FRESH)).toBe(3);
});

test('when the loader fails, a copy comes first, then the fallback, then the error', async () => {
  const { cache, rows, state, open } = shelf(stores, {
    expiry: { mode: 'fixed', ttlMs: 20 },
    fallback: (key) => `no ${key}`,
  });
  rows.set('a', 'old');
  await cache.get('a');
  state.failure = new Error('MySQL is down');
  await sleep(25);
  expect(await cache.readMany(['a', 'b'])).toEqual([
    { value: 'old', tier: 'stale' },
    { value: 'no b', tier: 'fallback' },
  ]);
  await expect(open({ fallback: undefined }).cache.get('b')).rejects.toBe(state.failure);
  state.failure = undefined;
  expect(await cache.get('b')).toBeUndefined();
});

test('a value over 1 MB is refused by name, and its batch is not', async () => {
  const { cache, rows, name } = shelf(stores);
  rows.set('big', '靴'.repeat(350_000)).set('fits', 'x'.repeat(2 ** 20 - 2));
  const [big, fits] = await Promise.allSettled([cache.get('big'), cache.get('fits')]);
  expect(big.reason).toMatchObject({ code: 'value_too_large', message: expect.stringContaining(name) });
  expect(fits.value).toHaveLength(2 ** 20 - 2);
});

test('memory stays within its budget under a scan', async () => {
  const { cache, caches, rows } = shelf(stores, {}, { BREAKWATER_MEMORY_MB: '1' });
  for (const key of range(1000)) rows.set(key, 'x'.repeat(2000));
  expect((await cache.getMany(range(1000))).size).toBe(1000);
  expect(caches.memoryBytes).toBeGreaterThan(2 ** 19);
  expect(caches.memoryBytes).toBeLessThanOrEqual(2 ** 20);
});

test('a scan of Redis leaves the keys that are read most in memory', async () => {
  const { cache, rows, open } = shelf(stores, {}, { BREAKWATER_MEMORY_MB: '1' });
  const [hot, scanned] = [range(1000).slice(0, 50), range(1000).slice(50)];
  for (const key of range(1000)) rows.set(key, 'x'.repeat(2000));
  await cache.getMany(range(1000));
  const reader = open().cache;
  for (let round = 0; round < 10; round++) await reader.getMany(hot);
  await reader.getMany(scanned);
  expect(hot.filter((key) => reader.freshness.memory.get(`${reader.policy.name}:${key}`) === undefined)).toEqual([]);
});

test("the fleet's budget spreads its loads over the seconds", async () => {
  const { rows, open } = shelf(stores, {}, { BREAKWATER_FLEET_LOADS_PER_SECOND: '3' });
  for (const key of range(7)) rows.set(key, key);
  const instances = range(7).map(() => open());
  const second = () => Math.floor(Date.now() / 1000);
  const startedIn = second();
  expect(await Promise.all(instances.map(({ cache }, n) => cache.get(`k${n}`)))).toEqual(range(7));
  expect(second() - startedIn).toBeGreaterThanOrEqual(2);
});

test('with Redis down, an instance keeps to its own budget', async () => {
  const { cache, loads } = shelf(stores, {}, { BREAKWATER_INSTANCE_LOADS_PER_SECOND: '20' });
  stores.faults.redis.down();
  const startedAt = Date.now();
  for (const key of range(11)) await cache.get(key);
  stores.faults.redis.heal();
  expect(loads).toHaveLength(11);
  expect(Date.now() - startedAt).toBeGreaterThanOrEqual(490);
});

test('after an idle hour, a write that was made in SQL shows on the first read', async () => {
  const { cache, clock, rows, name, settled } = shelf(stores, { expiry: { mode: 'fixed', ttlMs: 1e9 } });
  rows.set('a', 'old');
  await cache.get('a');
  // That read may have set off a replay, which would land in the middle of the hour.
  await settled();
  rows.set('a', 'new');
  await stores.sql('select breakwater.invalidate($1, $2)', [name, ['a']]);
  await stores.redis.del('bw:cache:marker:v2', 'bw:cache:renewing:v2');
  clock.aheadMs = 3_600_000;
  expect(await cache.get('a')).toBe('new');
});

test('a cursor that the outbox was pruned past disowns every value', async () => {
  const { cache, caches, rows, open } = shelf(stores);
  rows.set('a', 'old');
  await cache.get('a');
  const rollBack = await stores.faults.redis.snapshot();
  rows.set('a', 'new');
  await cache.invalidate('a');
  await stores.sql(`update breakwater.outbox set created_at = now() - interval '2 days'`);
  // Another test file's transaction can hold pruning back for a moment.
  await eventually(async () => {
    await caches.pruneOutbox();
    expect(await stores.sql('select from breakwater.outbox')).toEqual([]);
  });
  await rollBack();
  await caches.replay();
  expect(await open().cache.get('a')).toBe('new');
});

test('a clock that is set back validates nothing', async () => {
  const { cache, clock, rows, open } = shelf(stores);
  rows.set('a', 'old');
  await cache.get('a');
  rows.set('a', 'new');
  await open().cache.invalidate('a');
  clock.aheadMs = -60_000;
  expect(await cache.get('a')).toBe('new');
});

test("a reader that waits for another instance's replay does not spin", async () => {
  const { cache, caches } = shelf(stores);
  await caches.replay();
  await stores.redis.multi().del('bw:cache:marker:v2').set('bw:cache:renewing:v2', 1, 'PX', 1000).exec();
  const meter = await stores.meter();
  await cache.get('cold');
  expect(meter.redisCalls.length).toBeLessThan(20);
});

test('bad options and keys are refused with their cause', async () => {
  const { cache, caches, name } = shelf(stores);
  const load = async () => new Map();
  expect(() => caches.define({ name, load })).toThrow(/already defined/);
  expect(() => caches.define({ name: 'a:b', load })).toThrow(/name must be/);
  expect(() => caches.define({ name: 'a', load, expiry: { mode: 'fixed', ttlMs: 0.5 } })).toThrow(/ttlMs/);
  for (const key of [42, 'a\0', 'x'.repeat(1025)]) await expect(cache.get(key)).rejects.toThrow(/cache key/);
  await expect(cache.getMany(range(1001))).rejects.toThrow(/1000 keys/);
});

test('a loader may read keys of its own cache, even those of its own batch', async () => {
  const parents = { shoes: 'all', boots: 'shoes', hats: 'all', loop: 'loop' };
  const { cache } = shelf(stores, {
    async load(keys) {
      const pathOf = async (key) => (parents[key] ? `${await cache.get(parents[key])}/${key}` : key);
      return new Map(await Promise.all(keys.map(async (key) => [key, await pathOf(key)])));
    },
  });
  const paths = await cache.getMany(['all', 'shoes', 'boots', 'hats']);
  expect([...paths.values()]).toEqual(['all', 'all/shoes', 'all/shoes/boots', 'all/hats']);
  await expect(cache.get('loop')).rejects.toThrow(/levels deep/);
});

test.each([1, 200])(
  '%i values whose loader reads another cache go with what it read, or found absent',
  async (count) => {
    const { cache: prices, caches, rows, name } = shelf(stores);
    const load = async (keys) => new Map([...(await prices.getMany(keys))].map(([key, price]) => [key, `$${price}`]));
    const labels = caches.define({ name: `${name}-labels`, load });
    for (const key of range(count).slice(1)) rows.set(key, 1);
    expect((await labels.getMany(range(count))).size).toBe(count - 1);
    for (const price of [2, 3]) {
      expect(new Set((await labels.readMany(range(count), FRESH)).map(({ tier }) => tier))).toEqual(new Set(['redis']));
      rows.set('k0', price);
      await prices.invalidate('k0');
      expect((await labels.getMany(range(count))).get('k0')).toBe(`$${price}`);
    }
  },
);

test('a value that JSON cannot encode fails alone', async () => {
  const { cache, rows } = shelf(stores);
  rows
    .set('bigint', 1n)
    .set('function', () => {})
    .set('fine', 1);
  expect(await Promise.allSettled([...rows.keys()].map((key) => cache.get(key)))).toMatchObject([
    { reason: { code: 'invalid_input' } },
    { reason: { code: 'invalid_input' } },
    { value: 1 },
  ]);
});

test('a meter refuses only a load, and only to its own caller', async () => {
  const { cache, rows, open } = shelf(stores);
  const refusal = new Error('Spent');
  const spent = { meter: { admit: () => assert.fail(refusal), charge() {} } };
  rows.set('held', 1).set('cold', 2);
  await open().cache.get('held');
  expect(await cache.read('held', spent)).toMatchObject({ value: 1, tier: 'redis' });
  expect(await Promise.allSettled([cache.get('cold', spent), cache.get('cold')])).toMatchObject([
    { reason: refusal },
    { value: 2 },
  ]);
});

test('the writer does not take its old value from a Redis that is behind', async () => {
  const { cache, rows, settled } = shelf(stores);
  rows.set('a', 'old');
  await cache.get('a');
  await settled();
  const rollBack = await stores.faults.redis.snapshot();
  rows.set('a', 'new');
  await cache.invalidate('a');
  await rollBack();
  expect(await cache.get('a')).toBe('new');
});

test('a marker that is slow to reach Redis does not cover a write that its replay missed', async () => {
  const { cache, rows, name, open, settled } = shelf(stores);
  rows.set('a', 'old');
  await cache.get('a');
  await settled();
  await stores.redis.del('bw:cache:marker:v2', 'bw:cache:renewing:v2');
  const [meter, held] = [await stores.meter(), stores.faults.redis.holdRequest(/"SET","bw:cache:marker/)];
  const late = open();
  const slow = late.cache.get('a');
  await eventually(() => meter.statements.some((text) => text.includes('outbox')));
  await sleep(300);
  rows.set('a', 'new');
  await stores.sql('select breakwater.invalidate($1, $2)', [name, ['a']]);
  held.release();
  await slow.then(late.settled);
  expect(await open().cache.get('a')).toBe('new');
});

test('the widest lookup, lease and fill pass', async () => {
  const { cache, rows, open } = shelf(stores, { tags: (key) => range(8).map((tag) => `${key}${tag}:x`) });
  for (const key of range(200)) rows.set(key, 1);
  await cache.getMany(range(200));
  const reads = await open().cache.readMany(range(200), FRESH);
  expect(new Set(reads.map(({ tier }) => tier))).toEqual(new Set(['redis']));
});

test('trySettle does not wait for a Redis that is down', async () => {
  const { caches } = shelf(stores);
  stores.faults.redis.down();
  onTestFinished(() => stores.faults.redis.heal());
  const [first] = await Promise.race([
    caches.settle().then(() => ['settle']),
    caches.trySettle().then(() => ['trySettle']),
  ]);
  expect(first).toBe('trySettle');
});

test('concurrent writes through the API share their replays', async () => {
  const { admin, caches } = shelf(stores);
  await caches.replay();
  const [meter, held] = [await stores.meter(), stores.faults.redis.holdReply('MGET')];
  const writes = range(20).map((id) => admin.put(`/v1/admin/products/${id}`, product()));
  await eventually(async () => (await stores.sql(`select from breakwater.products where id like 'k%'`)).length === 20);
  held.release();
  await Promise.all(writes);
  expect(meter.statements.filter((text) => text.includes('outbox_state')).length).toBeLessThan(6);
});

test('warming leaves alone a pinned key whose loader comes with its reads', async () => {
  const { caches } = shelf(stores);
  const cache = createCache({ caches, name: 'inline' });
  await cache.getOrSet('kept', () => 'old');
  for (const key of ['kept', 'cold']) await caches.hotKeys.pin({ cache: 'inline', key });
  await caches.warm();
  expect([await cache.getOrSet('kept', () => 'new'), await cache.getOrSet('cold', () => 'new')]).toEqual([
    'old',
    'new',
  ]);
});

test('a cache warms the keys that Redis lacks, and says how many they were', async () => {
  const { cache, rows, loads } = shelf(stores);
  rows.set('kept', 1).set('cold', 2);
  await cache.get('kept');
  expect(await cache.warm(['kept', 'cold'])).toBe(1);
  expect(await cache.read('cold', FRESH)).toMatchObject({ value: 2, tier: 'redis' });
  expect(loads).toEqual([['kept'], ['cold']]);
});
