import { afterAll, expect, test } from 'vitest';
import { fence, isStaleToken } from '../../shared/locks/fence.ts';
import { eventually } from '../support/eventually.ts';
import { startStores } from '../support/stores.ts';
import { connect, holders, lease, unique, untilFree } from './setup.ts';

const stores = await startStores();
afterAll(stores.stop);
const locks = connect('postgres', [stores], { BREAKWATER_BULKHEAD_RUNNING: 10 });

async function begin() {
  const client = await stores.pool.connect();
  await client.query('begin');
  return Object.assign(client, { commit: () => client.query('commit').finally(() => client.release()) });
}

const untilBlocked = (count = 1) =>
  eventually(async () => {
    const blocked = await stores.sql(
      `select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`,
    );
    return blocked.length >= count;
  });

test('takes one statement for each call, and no Redis', async () => {
  const meter = await stores.meter();
  await locks.withLock(unique(), { ttlMs: 60_000 }, () => {});
  expect([meter.statements.length, meter.redisCalls.length]).toEqual([2, 0]);
});

test('of five acquires that all saw the lock free, one wins', async () => {
  const name = unique();
  const gate = await begin();
  await gate.query('select breakwater.enter_lock($1)', [name]);
  const results = Promise.all([...'abcde'].map((owner) => locks.acquire(name, lease(owner))));
  await untilBlocked(5);
  await gate.commit();
  expect((await results).map(({ outcome }) => outcome).sort()).toEqual(['acquired', 'busy', 'busy', 'busy', 'busy']);
});

test('a renewal that waited for the row until its lease ran out does not revive it', async () => {
  const [name, ann] = [unique(), lease('ann', { ttlMs: 600 })];
  await locks.acquire(name, ann);
  const gate = await begin();
  await gate.query('select breakwater.enter_lock($1)', [name]);
  const renewal = locks.renew(name, { ...ann, ttlMs: 60_000 });
  await untilFree(locks, name);
  await gate.commit();
  expect(await renewal).toEqual({ outcome: 'lost' });
});

test('pruning removes idle names and keeps held ones, and tokens still rise', async () => {
  const [idle, held, ann] = [unique(), unique(), lease('ann', { ttlMs: 10 })];
  const { fencingToken } = await locks.acquire(idle, ann);
  await locks.acquire(held, lease('bob'));
  await untilFree(locks, idle);
  await stores.sql(`update breakwater.locks set used_at = now() - interval '1 hour'`);
  await locks.prune();
  await locks.prune();
  expect(await stores.sql('select name from breakwater.locks where name in ($1, $2)', [idle, held])).toEqual([
    { name: held },
  ]);
  expect(await holders(locks, held)).toEqual(['bob']);
  expect(BigInt((await locks.acquire(idle, lease('cat'))).fencingToken)).toBeGreaterThan(BigInt(fencingToken));
});

test('the fence passes the same or a newer token, and refuses an older one for that resource only', async () => {
  const resource = unique();
  for (const token of ['9', '9', '10']) await fence(stores.pool, resource, token);
  await expect(fence(stores.pool, resource, '9')).rejects.toSatisfy(isStaleToken);
  await fence(stores.pool, unique(), '9');
  await expect(fence(stores.pool, resource, undefined)).rejects.toSatisfy((error) => !isStaleToken(error));
});

test('an older token waits for the open transaction of a newer one, and then commits nothing', async () => {
  const resource = unique();
  await stores.sql('create table notes (text text)');
  await fence(stores.pool, resource, '1');
  const [newer, older] = [await begin(), await begin()];
  await fence(newer, resource, '2');
  await older.query(`insert into notes values ('stale')`);
  const refusal = fence(older, resource, '1').catch((error) => error);
  await untilBlocked();
  await newer.commit();
  expect(await refusal).toSatisfy(isStaleToken);
  await older.commit();
  expect(await stores.sql('select from notes')).toEqual([]);
});
