import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { redisLocks } from '../../shared/locks/locks.ts';
import { lease, unique } from '../locks/setup.ts';
import { openSale, outcomeOf, startShop, times } from '../sales/sale-kit.ts';
import { eventually } from '../support/eventually.ts';
import { startFleet } from '../support/fleet.ts';
import { PATIENT } from '../support/stores.ts';
import { startSentinels } from './sentinels.ts';

test.concurrent('a sale goes on through the death of the leader, sells each unit once, and ends on the new one', async () => {
  await using sentinels = await startSentinels();
  await using stores = await startShop();
  const env = { ...stores.env, ...stores.tcpEnv, REDIS_URL: sentinels.url, BREAKWATER_BREAKER_OPEN_MS: '200' };
  await using node = await startFleet({ runtime: 'node', env });
  await using lambda = await startFleet({ runtime: 'lambda', env });
  const sale = await openSale(node, { stock: { a: 90 } });
  const doors = [node, lambda];
  const outcomes = [];
  const wave = (count) =>
    times(count, async (n) => {
      const door = doors[n % 2];
      const replies = await Promise.all([sale.on(door).reserve(unique()), door.public.get('/v1/products/shoe')]);
      expect(replies[1].status).toBe(200);
      outcomes.push(outcomeOf(replies[0]));
    });
  const canLock = async (door) =>
    (await door.server.post(`/v1/locks/${unique()}/acquire`, lease('ann'))).status === 200;

  await wave(20);
  await Promise.all([wave(20), sleep(10).then(sentinels.killLeader)]);
  await wave(20);
  for (const door of doors) await eventually(() => canLock(door), { everyMs: 200 });
  await wave(60);

  expect(outcomes.toSorted()).toEqual([...Array(90).fill('201'), ...Array(30).fill('409 all_held')]);
  expect(await sale.counts()).toEqual({ a: [0, 90, 0] });
  expect(await sentinels.promoted.keys('bw:locks:state:*')).toHaveLength(2);
  await eventually(async () => {
    await sale.status();
    expect(await sentinels.promoted.keys(`*${sale.id}*`)).not.toEqual([]);
  });
});

test.concurrent('after a planned failover, a lease lives on, and calls leave the old leader while it still takes writes', async () => {
  await using sentinels = await startSentinels();
  const locks = redisLocks({ url: sentinels.url }, { env: PATIENT, writeLog() {} });
  const [name, ann] = [unique(), lease('ann')];
  await locks.acquire(name, ann);
  await eventually(async () => (await sentinels.promoted.exists(`bw:locks:state:${name}:v1`)) === 1);

  await sentinels.askForFailover();
  await eventually(async () => (await sentinels.promoted.role())[0] === 'master');
  await eventually(async () => {
    const probe = unique();
    await locks.acquire(probe, lease('ann'));
    return (await sentinels.promoted.exists(`bw:locks:state:${probe}:v1`)) === 1;
  });
  expect(await sentinels.promoted.info('replication')).toContain('connected_slaves:0');
  expect(await locks.acquire(name, lease('bob'))).toMatchObject({ outcome: 'busy' });
  expect(await locks.renew(name, ann)).toMatchObject({ outcome: 'renewed' });
  await locks.close();
});
