import { afterAll, afterEach, expect, test } from 'vitest';
import { FleetValues } from '../../shared/redis/fleet-values.ts';
import { connectRedis } from '../../shared/redis/redis.ts';
import { Fault } from '../../shared/runtime/fault.ts';
import { Runtime } from '../../shared/runtime/runtime.ts';
import { readSettings } from '../../shared/runtime/settings.ts';
import { eventually } from '../support/eventually.ts';
import { PATIENT, startStores } from '../support/stores.ts';

const LIFE_MS = 600_000;

const stores = await startStores({ migrated: false });
afterAll(stores.stop);
afterEach(async () => {
  stores.faults.redis.heal();
  await stores.redis.flushall();
});

/** Instances that have Redis and nothing else. Their clock stands still, and each load waits for the test. */
function startFleet(size: number) {
  const [clock, loads] = [{ ms: Date.now() }, []];
  const instances = Array.from({ length: size }, () => {
    const runtime = new Runtime(readSettings(PATIENT), { now: () => clock.ms, writeLog() {} });
    const { UPSTASH_REDIS_REST_URL: url, UPSTASH_REDIS_REST_TOKEN: token } = stores.env;
    return new FleetValues(
      { runtime, redis: connectRedis({ url, token }, runtime) },
      {
        what: 'The value',
        lifeMs: LIFE_MS,
        fleetNow: runtime.now,
        keyOf: (id, part) => `${part}:${id}`,
        load: () => new Promise((resolve, reject) => loads.push({ resolve, reject })),
      },
    );
  });
  return { clock, loads, instances, nthLoad: (n: number) => eventually(() => loads.length > n).then(() => loads[n]) };
}

test('any number of readers on several instances cause one load, and then read from memory', async () => {
  const { loads, instances, nthLoad } = startFleet(3);
  const standing = await stores.meter();
  const reads = Promise.all([...instances, ...instances].map((values) => values.read('a')));
  await eventually(() => standing.redisCalls.filter((call) => call.includes('"NX"')).length >= 3);
  (await nthLoad(0)).resolve(7);
  expect((await reads).map(({ value, tier }) => `${value} ${tier}`).sort()).toEqual([
    ...Array(2).fill('7 database'),
    ...Array(4).fill('7 redis'),
  ]);
  const meter = await stores.meter();
  expect([(await instances[0].read('a')).tier, loads.length, meter.redisCalls]).toEqual(['memory', 1, []]);
});

test('a copy from Redis lasts only for what is left of its life, and is then stale while loads fail', async () => {
  const { clock, instances, nthLoad } = startFleet(2);
  const first = instances[0].read('a');
  (await nthLoad(0)).resolve(7);
  await first;
  clock.ms += LIFE_MS - 1;
  expect(await instances[1].read('a')).toEqual({ value: 7, tier: 'redis', ageMs: LIFE_MS - 1 });
  clock.ms += 1;
  await instances[0].forget(['a']);
  const late = instances[1].read('a');
  (await nthLoad(1)).reject(new Fault('store_unavailable', 'It is down.'));
  expect(await late).toMatchObject({ value: 7, tier: 'stale' });
});

test('an elected instance whose load fails makes way for the next', async () => {
  const { instances, nthLoad } = startFleet(1);
  const read = instances[0].read('a');
  (await nthLoad(0)).reject(new Fault('store_unavailable', 'It is down.'));
  await expect(read).rejects.toThrow('It is down.');
  await eventually(async () => (await stores.redis.exists('lock:a')) === 0);
});

test('ids whose loads fail push out no copy that could be given as stale', async () => {
  const { clock, loads, instances, nthLoad } = startFleet(1);
  const first = instances[0].read('a');
  (await nthLoad(0)).resolve(7);
  await first;
  clock.ms += LIFE_MS;
  stores.faults.redis.down();
  const others = Promise.allSettled(Array.from({ length: 1000 }, (_, n) => instances[0].read(`other-${n}`)));
  await nthLoad(1000);
  for (const { reject } of loads) reject(new Fault('store_unavailable', 'It is down.'));
  await others;
  const late = instances[0].read('a');
  (await nthLoad(1001)).reject(new Fault('store_unavailable', 'It is down.'));
  expect(await late).toMatchObject({ value: 7, tier: 'stale' });
});

test.each([
  ['the elected instance has died', () => stores.redis.set('lock:a', 1)],
  ['Redis is down', () => stores.faults.redis.down()],
])('an instance loads the value itself when %s', async (_, fault) => {
  const { instances, nthLoad } = startFleet(1);
  await fault();
  const read = instances[0].read('a');
  (await nthLoad(0)).resolve(7);
  expect(await read).toMatchObject({ value: 7, tier: 'database' });
});
