import { setTimeout as sleep } from 'node:timers/promises';
import * as fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { startStores } from '../support/stores.ts';
import { connect, holders, LONG_MS, lease, unique, untilAborted, untilFree } from './setup.ts';

const servers = await Promise.all([true, false, false].map((migrated) => startStores({ migrated })));
afterAll(() => Promise.all(servers.map((server) => server.stop())));

describe.each(['redis', 'plain redis', 'redlock', 'plain redlock', 'postgres'])('the mutex on %s', (store) => {
  const [locks, other] = [connect(store, servers), connect(store, servers)];

  test('keeps a second owner out, and tells it how long the lease has left', async () => {
    const [name, ann] = [unique(), lease('ann')];
    const grant = await locks.acquire(name, ann);
    expect(grant).toMatchObject({ outcome: 'acquired', fencingToken: expect.stringMatching(/^\d{16}$/) });

    const refusal = await other.acquire(name, lease('bob'));
    expect(refusal).toMatchObject({ outcome: 'busy', reason: 'held' });
    expect(refusal.remainingMs).toBeGreaterThan(LONG_MS / 2);
    expect(refusal.remainingMs).toBeLessThanOrEqual(LONG_MS);
    expect(await other.status(name)).toEqual({
      leases: [{ ...ann, mode: 'exclusive', fencingToken: grant.fencingToken, ttlMs: expect.any(Number) }],
      waiters: [],
    });
  });

  test('a job that is fired twice runs once, with a minimum hold, however soon it ends', async () => {
    const name = unique();
    const fire = (client, work) => client.withLock(name, { minHoldMs: LONG_MS }, work);
    expect(await fire(locks, () => 'ran')).toEqual({ outcome: 'done', value: 'ran' });
    expect(await fire(other, () => expect.unreachable())).toMatchObject({ outcome: 'busy', reason: 'held' });
  });

  test('a minimum hold ends on time, though the lease is longer and the work threw', async () => {
    const [name, error] = [unique(), new Error('out of paper')];
    const options = { minHoldMs: 1000, ttlMs: LONG_MS };
    const startedAt = Date.now();
    await expect(locks.withLock(name, options, () => Promise.reject(error))).rejects.toBe(error);
    expect(await other.acquire(name, lease('bob', { waitMs: LONG_MS / 2 }))).toMatchObject({ outcome: 'acquired' });
    expect(Date.now() - startedAt).toBeGreaterThanOrEqual(1000);
  });

  test('lets only the owner renew or release, even when another knows the lease id', async () => {
    const [name, ann] = [unique(), lease('ann')];
    await locks.acquire(name, ann);
    expect(await other.renew(name, { ...ann, owner: 'bob' })).toEqual({ outcome: 'lost' });
    expect(await other.release(name, { ...ann, owner: 'bob' })).toEqual({ released: false });
    expect(await other.renew(name, ann)).toMatchObject({ outcome: 'renewed' });
    expect(await other.release(name, ann)).toEqual({ released: true });
    expect(await holders(locks, name)).toEqual([]);
  });

  test('re-entry keeps the token, and the lock is held until the last lease ends', async () => {
    const [name, outer, inner] = [unique(), lease('ann'), lease('ann')];
    const { fencingToken } = await locks.acquire(name, outer);
    expect(await other.acquire(name, inner)).toMatchObject({ fencingToken });
    await locks.release(name, outer);
    await locks.release(name, outer);
    expect(await other.acquire(name, lease('bob'))).toMatchObject({ outcome: 'busy' });
    await locks.release(name, inner);
    const next = await other.acquire(name, lease('bob', { waitMs: LONG_MS }));
    expect(BigInt(next.fencingToken)).toBeGreaterThan(BigInt(fencingToken));
  });

  test('a repeated acquire or release changes nothing and gets the same answer', async () => {
    const [name, ann] = [unique(), lease('ann')];
    const { fencingToken } = await locks.acquire(name, ann);
    expect(await other.acquire(name, ann)).toMatchObject({ fencingToken });
    expect(await locks.release(name, ann)).toEqual({ released: true });
    await other.acquire(name, lease('bob', { waitMs: LONG_MS }));
    expect(await locks.release(name, ann)).toEqual({ released: true });
    expect(await holders(locks, name)).toEqual(['bob']);
  });

  test('an acquire that arrives after its own release takes nothing', async () => {
    const [name, ann] = [unique(), lease('ann')];
    expect(await locks.release(name, ann)).toEqual({ released: false });
    expect(await locks.acquire(name, ann)).toEqual({ outcome: 'lost' });
    expect(await holders(locks, name)).toEqual([]);
  });

  test('a lease that ran out can be neither renewed nor released, though the lock is free', async () => {
    const [name, ann] = [unique(), lease('ann', { ttlMs: 700 })];
    await locks.acquire(name, ann);
    await untilFree(locks, name);
    expect(await locks.renew(name, { ...ann, ttlMs: LONG_MS })).toEqual({ outcome: 'lost' });
    expect(await locks.release(name, ann)).toEqual({ released: false });
  });

  test('a renewal extends a lease, and a late one with less time does not shorten it', async () => {
    const [name, ann] = [unique(), lease('ann', { ttlMs: 20_000 })];
    await locks.acquire(name, ann);
    await locks.renew(name, { ...ann, ttlMs: LONG_MS });
    await locks.renew(name, ann);
    expect((await locks.status(name)).leases[0].ttlMs).toBeGreaterThan(20_000);
  });

  test('a wait ends as busy at its deadline, and the same lease may then try again', async () => {
    const [name, ann, bob] = [unique(), lease('ann'), lease('bob', { waitMs: 150 })];
    await locks.acquire(name, ann);
    const startedAt = performance.now();
    expect(await other.acquire(name, bob)).toMatchObject({ outcome: 'busy', reason: 'held' });
    expect(performance.now() - startedAt).toBeGreaterThan(149);
    expect((await locks.status(name)).waiters).toEqual([]);
    await locks.release(name, ann);
    expect(await other.acquire(name, bob)).toMatchObject({ outcome: 'acquired' });
  });

  test('a forced release frees the lock, and its holder is told', async () => {
    const name = unique();
    const result = await locks.withLock(name, { ttlMs: 2000 }, async ({ signal }) => {
      await other.forceRelease(name);
      expect(await other.acquire(name, lease('bob', { waitMs: LONG_MS }))).toMatchObject({ outcome: 'acquired' });
      await untilAborted(signal);
      return 'stopped';
    });
    expect(result).toEqual({ outcome: 'lost', value: 'stopped' });
    expect(await holders(locks, name)).toEqual(['bob']);
  });

  test('contenders never overlap, and each gets a higher token', async () => {
    const name = unique();
    const tokens = [];
    let count = 0;
    async function contend() {
      const client = connect(store, servers);
      for (let round = 0; round < 4; round++) {
        await client.withLock(name, { ttlMs: LONG_MS, waitMs: LONG_MS }, async ({ fencingToken }) => {
          const seen = count;
          tokens.push(BigInt(fencingToken));
          await sleep(2);
          count = seen + 1;
        });
      }
    }
    await Promise.all(Array.from({ length: 8 }, contend));
    expect(count).toBe(32);
    // RedLock's tokens are only as ordered as the contenders' clocks and calls.
    if (!store.endsWith('redlock')) expect(tokens).toEqual([...new Set(tokens)].sort());
  });

  test('names, owners and lease ids stay text', async () => {
    const text = fc.oneof(
      fc.constantFrom('__proto__', 'null', '1e3', '007', 'a:b', '%3A', '"\\', "'; --", '..'),
      fc.string({ unit: 'grapheme', minLength: 1, maxLength: 30 }).filter((value) => !/\p{Cc}/u.test(value)),
      fc.constant(String.fromCodePoint(...Array.from({ length: 255 }, (_, index) => 0x20000 + index * 151))),
    );
    const property = fc.asyncProperty(text, text, text, async (name, owner, leaseId) => {
      const client = connect(store, servers, { BREAKWATER_PREFIX: unique() });
      const grant = await client.acquire(name, { owner, leaseId, ttlMs: LONG_MS });
      expect(Object.entries(grant.fencingTokens)).toEqual([[name, grant.fencingToken]]);
      expect((await client.status(name)).leases).toMatchObject([{ owner, leaseId }]);
      await client.forceRelease(name);
    });
    await fc.assert(property, { seed: 5, numRuns: 20 });
  });

  test.each([
    ['', {}, "A lock's name must be"],
    ['a\0', {}, "A lock's name must be"],
    [[], {}, 'The number of names'],
    ['a', { owner: '\ud800' }, 'owner must be'],
    ['a', { leaseId: undefined }, 'leaseId must be'],
    ['a', { ttlMs: 86_400_001 }, 'ttlMs must be'],
    ['a', { ttlMs: Number.NaN }, 'ttlMs must be'],
    ['a', { waitMs: -1 }, 'waitMs must be'],
    ['a', { mode: 'read' }, 'mode must be'],
    ['a', { mode: 'semaphore' }, 'permits must be'],
    ['a', { permits: 2 }, 'permits goes with'],
  ])('refuses %j with %j', async (name, fields, message) => {
    const refusal = { code: 'invalid_input', message: expect.stringContaining(message) };
    await expect(locks.acquire(name, lease('ann', fields))).rejects.toMatchObject(refusal);
  });

  test.runIf(!store.endsWith('redis'))('says that other modes and several names need the redis store', async () => {
    await expect(locks.acquire('a', lease('ann', { mode: 'shared' }))).rejects.toThrow('needs the redis store');
    await expect(locks.acquire(['a', 'b'], lease('ann'))).rejects.toThrow('needs the redis store');
  });
});
