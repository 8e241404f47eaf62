import { expect, test } from 'vitest';
import { seedProducts } from '../catalog/products.ts';
import { createInstance } from '../support/instance.ts';
import { PATIENT, startStores } from '../support/stores.ts';

const LIVE = 'bw:cache:bloom:catalog.products:live:v2';

async function open(stores) {
  const { caches, catalog } = createInstance(stores, PATIENT).services;
  await caches.replay();
  return {
    caches,
    build: async (maxKeys?) => (await caches.rebuildBlooms(maxKeys))['catalog.products'],
    async countServed(prefix: string, count: number) {
      const ids = Array.from({ length: count }, (_, n) => `${prefix}${n + 1}`);
      let served = 0;
      while (ids.length > 0) served += (await catalog.products.getMany(ids.splice(0, 1000))).size;
      return served;
    },
  };
}

test('a build resumes on any instance, and takes in products made behind its back', async () => {
  await using stores = await startStores();
  await seedProducts(stores, 'm', 5000);
  const [one, other] = [await open(stores), await open(stores)];
  expect(await one.build(1)).toEqual({ state: 'building', keysAdded: 1000 });
  expect(await stores.redis.exists(LIVE)).toBe(0);
  await seedProducts(stores, 'a', 50);
  await one.caches.replay();
  expect(await other.build()).toEqual({ state: 'built', keysAdded: 4000 });
  expect(await one.build()).toEqual({ state: 'current', keysAdded: 0 });
  expect([await one.countServed('m', 5000), await one.countServed('a', 50)]).toEqual([5000, 50]);
});

test('builds that overlap, and a Redis that is rolled back under them, leave no product out', async () => {
  await using stores = await startStores();
  await seedProducts(stores, 'p', 9000);
  const [one, other] = [await open(stores), await open(stores)];
  await one.build(1);
  const rollBack = await stores.faults.redis.snapshot();
  await one.build(1);
  const held = stores.faults.redis.holdRequest('"add"');
  const overtaken = one.build();
  await held.reached;
  await rollBack();
  held.release();
  await Promise.all([overtaken, other.build()]);
  expect(await stores.redis.exists(LIVE)).toBe(1);
  expect(await one.countServed('p', 9000)).toBe(9000);
});

test('a bulk insert drops the filter rather than be refused by it', async () => {
  await using stores = await startStores();
  const { caches, build, countServed } = await open(stores);
  await build();
  await seedProducts(stores, 'p', 2500);
  await caches.replay();
  expect(await countServed('p', 2500)).toBe(2500);
  expect(await build()).toEqual({ state: 'built', keysAdded: 2500 });
});

test('a filter that has filled up is rebuilt', async () => {
  await using stores = await startStores();
  const { build } = await open(stores);
  await build();
  await stores.redis.setrange(LIVE, 64, Buffer.alloc(2 ** 16, 255));
  expect((await build()).state).toBe('built');
});
