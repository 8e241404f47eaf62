import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { handOverAsker, offersKey, readyKeys, stateKey } from '../../shared/locks/hand-over.ts';
import { RedisStore } from '../../shared/locks/redis-store.ts';
import { ServerClock } from '../../shared/locks/server-clock.ts';
import { waitForTurn } from '../../shared/locks/waiting.ts';
import { connectStores } from '../../shared/stores.ts';
import { PATIENT, startStores } from '../support/stores.ts';
import { connect, holders, LONG_MS, lease, unique, untilFree, waiters } from './setup.ts';

const stores = await startStores({ migrated: false });
afterAll(stores.stop);
afterEach(() => stores.faults.redis.heal());

describe('a release', () => {
  const locks = connect('redis', [stores]);
  const redis = connectStores({ ...stores.env, ...PATIENT }).redis.tagged('locks');
  const store = new RedisStore(redis, LONG_MS);

  async function rewrite(name: string, pattern: RegExp, replacement: string) {
    const key = stateKey(redis, name);
    await stores.redis.set(key, (await stores.redis.get(key)).replace(pattern, replacement), 'KEEPTTL');
  }
  /** So that no stall of the machine lets a waiter lapse. */
  const keepWaiters = (name) => rewrite(name, /^\d{15}/gm, String(Date.now() + LONG_MS).padStart(15, '0'));
  const endOffer = (name) => rewrite(name, /"acceptBy":\d+/, '"acceptBy":1');
  const sayReady = (name, ticket, request) =>
    stores.redis.set(readyKeys(redis, name)[ticket % 8], JSON.stringify(request));

  /** A holder, and waiters that have a place and send nothing more. */
  async function queueOf(owners: string[], { canLapse = false } = {}) {
    const [name, holder] = [unique(), lease('ann')];
    const { fencingToken } = await locks.acquire(name, holder);
    const [ready, requests] = [{}, {}];
    for (const owner of owners) {
      const request = lease(owner, { mode: 'exclusive', waits: true });
      const { ticket } = (await store.attempt([name], request)).place;
      if (!canLapse) await keepWaiters(name);
      requests[owner] = request;
      ready[owner] = (fields = {}) => sayReady(name, ticket, { ...request, ...fields });
    }
    return { name, holder, fencingToken, requests, sayReady: ready, release: () => locks.release(name, holder) };
  }

  async function handedToBob() {
    const { name, requests, sayReady, release } = await queueOf(['bob']);
    await sayReady.bob();
    await release();
    return { name, requests, token: (await locks.status(name)).leases[0].fencingToken };
  }

  const accept = (name, { owner, leaseId }) => stores.redis.srem(offersKey(redis, name), `${owner}\t${leaseId}`);

  test('grants the first waiter its whole lease and a higher token, once, if it is ready', async () => {
    const { name, fencingToken, sayReady, release } = await queueOf(['bob', 'cat']);
    await Promise.all([sayReady.bob(), sayReady.cat()]);
    expect([await release(), await release()]).toEqual([{ released: true }, { released: true }]);
    const { leases, waiters } = await locks.status(name);
    expect([leases, waiters]).toMatchObject([[{ owner: 'bob' }], [{ owner: 'cat' }]]);
    expect(leases[0].ttlMs).toBeGreaterThan(LONG_MS / 2);
    expect(BigInt(leases[0].fencingToken)).toBeGreaterThan(BigInt(fencingToken));
  });

  test.each([
    ['only the second waiter is ready', ({ sayReady }) => sayReady.cat()],
    ["the first waiter's slot holds another's word", ({ sayReady }) => sayReady.bob({ leaseId: 'another' })],
  ])('leaves the lock free when %s', async (_, prepare) => {
    const queue = await queueOf(['bob', 'cat']);
    await prepare(queue);
    await queue.release();
    expect([await holders(locks, queue.name), await waiters(locks, queue.name)]).toEqual([[], ['bob', 'cat']]);
  });

  test('to a ready waiter that went silent holds up the next only until that waiter lapses', async () => {
    const { name, sayReady, release } = await queueOf(['bob', 'cat'], { canLapse: true });
    await Promise.all([sayReady.bob(), sayReady.cat()]);
    await release();
    expect(await locks.acquire(name, lease('dan', { waitMs: 5000 }))).toMatchObject({ outcome: 'acquired' });
    expect(await holders(locks, name)).toEqual(['dan']);
  });

  test('to a waiter that accepts lasts, although that waiter then goes silent', async () => {
    const { name, requests } = await handedToBob();
    expect(await accept(name, requests.bob)).toBe(1);
    await endOffer(name);
    expect(await locks.acquire(name, lease('dan'))).toMatchObject({ outcome: 'busy' });
  });

  test('is accepted by a repeated acquire too', async () => {
    const { name, requests } = await handedToBob();
    const { owner, leaseId, ttlMs } = requests.bob;
    expect(await locks.acquire(name, { owner, leaseId, ttlMs })).toMatchObject({ outcome: 'acquired' });
    await endOffer(name);
    expect(await locks.acquire(name, lease('dan'))).toMatchObject({ outcome: 'busy' });
  });

  // How many polls miss depends on the machine, so the benchmark measures that.
  test('in a brisk queue makes a turn cost 13 commands, with its queueing and its one poll', async () => {
    const { name, holder } = await queueOf([]);
    const [request, clock, now] = [lease('bob', { mode: 'exclusive' }), new ServerClock(), performance.now()];
    const frozen = vi.spyOn(performance, 'now').mockReturnValue(now);
    onTestFinished(() => frozen.mockRestore());
    clock.noteReading(Date.now(), now);
    const ask = handOverAsker(redis, clock, name, request, async (queueing) => {
      const answer = await store.attempt([name], { ...request, ...queueing });
      return { ...answer, place: { ...answer.place, waitersAhead: 1, meanTurnMs: 50, quietMs: 0 } };
    });

    const [queueing, saying] = [await stores.meter(), stores.faults.redis.holdReply(':ready:')];
    const { place } = await ask({ waits: true });
    await saying.reached.then(saying.release);
    const toQueue = await queueing.billedCommands();
    await Promise.all([keepWaiters(name), sayReady(name, place.ticket, request)]);
    const taking = await stores.meter();
    await store.release([name], holder, true);
    expect(await ask({ waits: true })).toMatchObject({ outcome: 'acquired', isSettled: true });
    expect(toQueue + (await taking.billedCommands())).toBeLessThanOrEqual(13);
  });

  test('that has lapsed cannot be accepted, and its token is not used again', async () => {
    const { name, requests, token } = await handedToBob();
    await endOffer(name);
    await untilFree(locks, name);
    expect(await accept(name, requests.bob)).toBe(0);
    expect(BigInt((await locks.acquire(name, lease('dan'))).fencingToken)).toBeGreaterThan(BigInt(token));
  });

  test('is not reported by a read that did not accept it', async () => {
    const { name, requests } = await handedToBob();
    const clock = new ServerClock();
    clock.noteReading(Date.now(), performance.now());
    const place = { ticket: 1, waitersAhead: 200, turnsAhead: 201, turnMs: 50, meanTurnMs: 50, quietMs: 0 };
    const farBack = async () => ({ outcome: 'busy', reason: 'held', remainingMs: 1, place });
    const ask = handOverAsker(redis, clock, name, requests.bob, farBack);
    await ask({ waits: true });
    expect(await ask({ waits: true })).toMatchObject({ outcome: 'busy', place: { turnsAhead: 0 } });
  });

  test('grants nothing while the holder has another lease', async () => {
    const { name, sayReady, release } = await queueOf(['bob']);
    await Promise.all([sayReady.bob(), locks.acquire(name, lease('ann'))]);
    await release();
    expect(await holders(locks, name)).toEqual(['ann']);
  });
});

/** Twelve clients take turns. It fails on an overlap, a token that does not rise, or a lease that is left behind. */
async function contend(store, sections: number, during = (_section: number) => {}) {
  const [name, clients] = [unique(), Array.from({ length: 12 }, () => connect(store, [stores]))];
  let [inside, done, lastToken] = [0, 0, 0n];
  const work = async ({ fencingToken }) => {
    expect([++inside, BigInt(fencingToken) > lastToken]).toEqual([1, true]);
    lastToken = BigInt(fencingToken);
    await Promise.all([sleep(1), during(done++)]);
    inside--;
  };
  await Promise.all(
    clients.map(async (locks) => {
      while (done < sections) expect((await locks.withLock(name, { waitMs: LONG_MS }, work)).outcome).toBe('done');
    }),
  );
  expect(await clients[0].status(name)).toEqual({ leases: [], waiters: [] });
}

test('a brisk queue keeps its promises when replies of every kind are lost', async () => {
  const kinds = ['"GET"', '"SET"', 'isLast', 'maxWaiters'];
  await contend('redis', 200, (section) => {
    if (section % 10 === 0) stores.faults.redis.dropReplies(1, kinds[(section / 10) % kinds.length]);
  });
});

test('a brisk queue keeps its promises over plain Redis', () => contend('plain redis', 200));

test('a waiter far back in a brisk queue still polls often enough to keep its place', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const place = {
    ticket: 1,
    waitersAhead: 200,
    turnsAhead: 201,
    turnMs: 50,
    meanTurnMs: 50,
    quietMs: 0,
    isBrisk: true,
  };
  const ask = vi.fn(async () => ({ outcome: 'busy', reason: 'held', remainingMs: 1, place }));
  const waiting = waitForTurn(ask, 2000);
  await vi.advanceTimersByTimeAsync(2000);
  await waiting;
  expect(ask).toHaveBeenCalledTimes(1 + 2000 / 400);
});
