import { afterAll, expect, onTestFinished, test } from 'vitest';
import { createCache } from '../../exports/cache.ts';
import { shelf } from '../cache/shelf.ts';
import { PATIENT, startStores } from '../support/stores.ts';

const stores = await startStores({ onCluster: true });
afterAll(stores.stop);

const FRESH = { skipMemory: true };
const range = (length: number) => Array.from({ length }, (_, n) => `k${n}`);

function open(name: string) {
  const cache = createCache({ redis: { url: stores.env.REDIS_URL }, name, env: PATIENT });
  onTestFinished(cache.close);
  return cache;
}

test('each primary holds about a third of the entries, and a hit is one MGET', async () => {
  const [writer, reader] = [open('spread'), open('spread')];
  await Promise.all(range(900).map((key) => writer.getOrSet(key, () => key, { tags: ['all'] })));
  for (const held of await stores.cluster.onPrimaries((node) => node.keys('*entry:spread:*'))) {
    expect(Math.abs(held.length - 300)).toBeLessThan(75);
  }
  await Promise.all(range(50).map((key) => reader.get(`connect ${key}`)));
  const meter = await stores.meter();
  for (const key of range(20)) expect(await reader.get(key, { tags: ['all'] })).toBe(key);
  expect(meter.redisCalls.map((call) => JSON.parse(call)[0].toUpperCase())).toEqual(Array(20).fill('MGET'));
  await writer.invalidateTags('all');
  const values = await Promise.all(range(100).map((key) => reader.get(key, { skipMemory: true })));
  expect(new Set(values)).toEqual(new Set([undefined]));
});

test('a loader takes no value from a shard that is behind its own', async () => {
  const { cache: prices, caches, rows } = shelf(stores, { tags: () => ['prices'] });
  const load = async (keys) => new Map([[keys[0], await prices.get('price')]]);
  const pages = caches.define({ name: 'pages', tags: () => ['prices'], load });
  const page = range(20).find((key) => pages.reader.want(key).shard !== prices.reader.want('price').shard);
  rows.set('price', 'old');
  await caches.replay();
  await caches.replay();
  await prices.get('price');
  rows.set('price', 'new');
  await stores.sql(`select breakwater.invalidate(null, '{}', '{prices}')`);
  await pages.freshness.shards[pages.reader.want(page).shard].replay();
  expect(await pages.get(page)).toBe('new');
});

test('a value that is handed from shard to shard, each time just ahead of its invalidation, is caught', async () => {
  const [writer, reader] = [open('chain'), open('chain')];
  const shardOf = (key) => writer.values.reader.want(key).shard;
  const chain = [...new Map(range(50).map((key) => [shardOf(key), key])).values()].slice(0, 4);
  let price = 'old';
  const read = (depth) => reader.getOrSet(chain[depth], () => (depth > 0 ? read(depth - 1) : price), FRESH);
  await read(0);
  // In each round one link's shard hears last, after the next link has been made of it.
  const heard = [];
  for (const [at, shard] of writer.values.freshness.shards.entries()) {
    const invalidate = shard.invalidate.bind(shard);
    let rounds = 0;
    shard.invalidate = async (invalidation) => {
      const depth = rounds++;
      if (depth >= 3 || at !== shardOf(chain[depth])) return heard[heard.push(invalidate(invalidation)) - 1];
      await Promise.resolve().then(() => Promise.all(heard));
      await read(depth + 1);
      return invalidate(invalidation);
    };
  }
  price = 'new';
  await writer.invalidate(chain[0]);
  expect(await read(3)).toBe('new');
});

test('the shards share their reading of the outbox, also when they have got to different places', async () => {
  const { cache, caches, name } = shelf(stores);
  await caches.replay();
  const { shards, table } = cache.freshness;
  for (const [at, shard] of shards.entries()) {
    await stores.sql('select breakwater.invalidate($1, $2)', [name, [`k${at}`]]);
    await shard.replay();
  }
  const [states, meter] = [await Promise.all(shards.map((shard) => shard.readState())), await stores.meter()];
  const backlogs = await Promise.all(states.map((state) => table.read(state)));
  expect(backlogs.map(({ caches }) => caches[0]?.keys.length ?? 0)).toEqual(shards.map((_, at) => 11 - at));
  expect(meter.statements.filter((text) => text.includes('outbox_state'))).toHaveLength(1);
});

test('one reading of the keys builds the filter of every shard, and new keys get in', async () => {
  const [keys, asked] = [range(2500).sort(), []];
  const page = async (after, limit) => asked.push(after) && keys.filter((key) => key > (after ?? '')).slice(0, limit);
  const { cache, caches, rows, loads, name } = shelf(stores, { bloom: { count: async () => keys.length, page } });
  for (const key of [...keys, 'new']) rows.set(key, 1);
  expect((await caches.rebuildBlooms())[name]).toEqual({ state: 'built', keysAdded: 2500 });
  expect(asked).toHaveLength(4);
  await cache.getMany(range(100).map((key) => `unknown ${key}`));
  expect(loads).toEqual([]);
  await cache.invalidate('new');
  expect((await cache.getMany([...range(999), 'new'])).size).toBe(1000);
});

test('an invalidation of 5,000 tags reaches them all, in calls that a managed cluster takes', async () => {
  const [direct, { cache, caches, rows }] = [open('wide'), shelf(stores, { tags: (key) => [key] })];
  rows.set('k4999', 'old');
  await Promise.all([cache.get('k4999'), direct.set('a', 'old', { tags: ['k4999'] })]);
  rows.set('k4999', 'new');
  const meter = await stores.meter();
  await Promise.all([caches.invalidateTags(range(5000)), direct.invalidateTags(range(5000))]);
  expect([await cache.get('k4999'), await direct.get('a')]).toEqual(['new', undefined]);
  expect(Math.max(...meter.redisCalls.map((call) => JSON.parse(call).length))).toBeLessThan(4000);
});
