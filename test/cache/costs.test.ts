import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, describe, expect, test } from 'vitest';
import { seedProducts, tierOf } from '../catalog/products.ts';
import { pastBound } from '../faults/shop.ts';
import { eventually } from '../support/eventually.ts';
import { startFleet } from '../support/fleet.ts';
import { PATIENT, startStores } from '../support/stores.ts';

const INSTANCES = 4;
const FLEET_COMMANDS_PER_SECOND = 5;

describe.each(['workers', 'lambda'])('on %s, with counters on', async (runtime) => {
  const stores = await startStores();
  await seedProducts(stores, 'p', 100);
  const env = { ...stores.env, ...PATIENT, BREAKWATER_METRICS_SECONDS: '2' };
  const fleet = await startFleet({ runtime, instances: INSTANCES, env });
  afterAll(() => fleet.stop().then(stores.stop));
  await fleet.server.get(`/v1/products?ids=${Array.from({ length: 100 }, (_, n) => `p${n + 1}`)}`);
  // The first instance now has everything in memory.
  const [, ...readers] = fleet.instances;

  /** Each reader makes a read, waits `pauseMs`, and so on. */
  async function readFor(durationMs: number, pauseMs: number, idOf: (count: number) => string) {
    const [meter, startedAt, tiers] = [await stores.meter(), Date.now(), []];
    await Promise.all(
      readers.map(async (instance) => {
        while (Date.now() - startedAt < durationMs) {
          const [reply] = await Promise.all([
            instance.public.get(`/v1/products/${idOf(tiers.length)}`),
            sleep(pauseMs),
          ]);
          tiers.push(tierOf(reply));
        }
      }),
    );
    const seconds = Math.ceil((Date.now() - startedAt) / 1000);
    const reports = meter.redisCalls.filter((call) => call.includes(':metrics:')).length;
    expect(reports).toBeLessThanOrEqual(readers.length);
    return { ...meter, tiers, seconds, commands: (await meter.billedCommands()) - reports };
  }

  test('a read of a key that Redis holds is one plain command, and the fleet adds five a second at most', async () => {
    let reads = 0;
    const { tiers, seconds, commands, redisCalls } = await readFor(4000, 400, () => `p${++reads}`);
    expect(new Set(tiers)).toEqual(new Set(['redis']));
    expect(commands).toBeLessThanOrEqual(reads + FLEET_COMMANDS_PER_SECOND * seconds);
    expect(redisCalls.filter((call) => call.includes('EVAL'))).toEqual([]);
  });

  test('memory hits cost an instance two commands a second at most', async () => {
    const { tiers, seconds, commands } = await readFor(4000, 20, () => 'p1');
    expect(commands).toBeLessThanOrEqual((2 * readers.length + FLEET_COMMANDS_PER_SECOND) * seconds);
    expect(commands).toBeLessThan(tiers.length / 4);
  });

  test('the first read after a quiet spell costs five commands at most, and waits for two round trips', async () => {
    await pastBound(2000);
    const [meter, held] = [await stores.meter(), stores.faults.redis.holdRequest('RENAME')];
    const reading = readers[0].public.get('/v1/products/p99');
    await held.reached;
    // Lambda alone waits for the third.
    if (runtime === 'workers') await reading;
    held.release();
    expect(tierOf(await reading)).toBe('redis');
    await eventually(async () => (await stores.redis.info('commandstats')).includes('rename'));
    const names = meter.redisCalls.map((call) => JSON.parse(call)[0]).filter((name) => name !== 'XADD');
    // The two SETs go beside the statement.
    expect(names).toEqual(['MGET', 'SET', 'SET', 'RENAME']);
    expect(meter.statements.filter((text) => text.includes('outbox'))).toHaveLength(1);
    expect(await meter.billedCommands()).toBeLessThanOrEqual(5);
  });
});
