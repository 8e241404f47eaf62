import { once } from 'node:events';
import { get } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { FRESH, loadsIn, PRODUCT_LOAD, product, seedProducts, tierOf } from '../catalog/products.ts';
import { eventually } from '../support/eventually.ts';
import { runtimes } from '../support/fleet.ts';
import { PATIENT } from '../support/stores.ts';
import { openShop, pastBound } from './shop.ts';

describe.each(runtimes)('on %s', (runtime) => {
  test.concurrent.each([
    ['an update', (shop) => shop.write('New'), 'New'],
    ['a delete', (shop) => shop.remove(), 404],
    ['a delete, then an update', (shop) => shop.remove().then(() => shop.write('New')), 'New'],
    ['an update, then a delete', (shop) => shop.write('New').then(() => shop.remove()), 404],
  ])('a load that is overtaken by %s fills nothing', async (_name, change, expected) => {
    await using shop = await openShop(runtime, PATIENT);
    const held = shop.faults.postgres.holdReply(PRODUCT_LOAD);
    const slowRead = shop.reader.see();
    await held.reached;
    await change(shop);
    held.release();
    await slowRead;
    for (const instance of shop.instances)
      expect([await instance.see(), await instance.see(FRESH)]).toEqual([expected, expected]);
  });

  test('a fill whose reply is slower than an invalidation is not kept in memory', async () => {
    await using shop = await openShop(runtime, PATIENT);
    const held = shop.faults.redis.holdReply((body) => body.includes('"value ') && body.includes('Old'));
    const slowRead = shop.reader.see();
    await held.reached;
    // Lambda's one request is the slow read, so there the write has to come from elsewhere.
    await (runtime === 'lambda' ? shop.write('New').then(() => pastBound(1000)) : shop.reader.write('New'));
    held.release();
    await slowRead;
    expect(await shop.reader.see()).toBe('New');
  });

  test('a frozen instance is fresh from its first read', async () => {
    await using shop = await openShop(runtime, PATIENT);
    await shop.reader.remember();
    shop.reader.freeze();
    await shop.write('New');
    await pastBound(1000);
    shop.reader.thaw();
    expect(await shop.reader.see()).toBe('New');
  });

  test('of two writers whose replays arrive out of order, the later commit stands', async () => {
    await using shop = await openShop(runtime, PATIENT);
    const held = shop.faults.redis.holdRequest('catalog.products:shoe');
    const first = shop.write('First');
    await held.reached;
    await shop.reader.write('Second');
    await shop.reader.remember();
    held.release();
    await first;
    await pastBound(1000);
    for (const instance of shop.instances) expect(await instance.see()).toBe('Second');
  });

  test('a write whose invalidation never arrives is acknowledged only when no copy can pass for fresh', async () => {
    await using shop = await openShop(runtime);
    await shop.reader.remember();
    await shop.writer.remember();
    const lost = shop.faults.redis.holdRequest('catalog.products:shoe');
    await shop.write('New');
    lost.drop();
    expect([await shop.writer.seeUnlessStale(), await shop.reader.seeUnlessStale(FRESH)]).toEqual(['New', 'New']);
  });

  test('lost replies from Redis change nothing', async () => {
    await using shop = await openShop(runtime, PATIENT);
    for (const [index, match] of ['catalog.products:shoe', '"value ', 'MGET'].entries()) {
      shop.faults.redis.dropReplies(1, match);
      await shop.write(`New ${index}`);
      expect([await shop.writer.see(), await shop.reader.see(FRESH)]).toEqual([`New ${index}`, `New ${index}`]);
    }
  });

  test.concurrent.each([
    ['an update', `update breakwater.products set title = 'New'`, 'New'],
    ['TRUNCATE', 'truncate breakwater.products', 404],
  ])('%s in SQL shows within 3 s on an idle shop', async (_name, statement, expected) => {
    await using shop = await openShop(runtime, PATIENT);
    await shop.reader.remember();
    await shop.reader.public.get('/v1/products');
    await shop.sql(statement);
    await pastBound(3000);
    expect(await shop.reader.see()).toBe(expected);
    const { items } = (await shop.reader.public.get('/v1/products')).body;
    expect(items.map(({ title }) => title)).toEqual(expected === 404 ? [] : [expected]);
  });

  test.concurrent('a long transaction is not skipped by the replays that pass it', async () => {
    await using shop = await openShop(runtime, PATIENT);
    const long = await shop.pool.connect();
    await long.query(`begin; update breakwater.products set title = 'New'`);
    await shop.writer.admin.put('/v1/admin/products/later', product());
    await shop.reader.remember();
    await shop.writer.admin.post('/v1/admin/jobs/run');
    await long.query('commit');
    long.release();
    await pastBound(3000);
    expect(await shop.reader.see()).toBe('New');
  });

  test.concurrent.each(['flushed', 'rolled back'])('a write survives Redis being %s', async (fault) => {
    await using shop = await openShop(runtime, PATIENT);
    await shop.writer.admin.post('/v1/admin/jobs/run');
    await shop.reader.remember();
    const rollBack = await shop.faults.redis.snapshot();
    await shop.write('New');
    await shop.writer.admin.put('/v1/admin/products/newcomer', product());
    await (fault === 'flushed' ? shop.faults.redis.flush() : rollBack());
    await pastBound(3000);
    // This read renews the reader's trust in its memory, which still has the old shoe unless it noticed the loss.
    expect((await shop.reader.public.get('/v1/products/newcomer')).status).toBe(200);
    expect([await shop.reader.see(), await shop.writer.see()]).toEqual(['New', 'New']);
  });

  test.each(['down', 'stall'])('with Redis %s, reads and writes go on, and neither floods a store', async (fault) => {
    await using shop = await openShop(runtime);
    await shop.reader.remember();
    shop.faults.redis[fault]();
    await shop.write('New');
    await pastBound(1000);
    expect(await shop.reader.seeUnlessStale()).toBe('New');

    const [meter, startedAt] = [await shop.meter(), Date.now()];
    for (let n = 0; n < 200; n++) expect(await shop.reader.see()).toBe('New');
    const seconds = Math.ceil((Date.now() - startedAt) / 1000);
    expect(loadsIn(meter)).toBeLessThanOrEqual(seconds + 1);
    expect(meter.redisCalls.length).toBeLessThanOrEqual(6 * seconds + 6);

    shop.faults.redis.heal();
    await eventually(async () => tierOf(await shop.reader.public.get('/v1/products/shoe', FRESH)) === 'redis');
  });

  test.each(['down', 'stall'])('with PostgreSQL %s, a copy is marked stale and anything else is 503', async (fault) => {
    await using shop = await openShop(runtime);
    await shop.reader.remember();
    expect((await shop.reader.public.get('/v1/products/unknown')).status).toBe(404);
    shop.faults.postgres[fault]();
    await pastBound(3000);
    for (const instance of shop.instances) {
      const reply = await instance.public.get('/v1/products/shoe');
      expect([reply.body.title, tierOf(reply)]).toEqual(['Old', 'stale']);
    }
    const refusal = await shop.reader.public.get('/v1/products/unknown');
    expect([refusal.status, refusal.headers.get('retry-after')]).toEqual([503, '1']);

    shop.faults.redis.down();
    expect(tierOf(await shop.reader.public.get('/v1/products/shoe'))).toBe('stale');
    shop.faults.redis.heal();
    shop.faults.postgres.heal();
    await shop.reader.remember();
  });

  test.each(['killed', 'frozen', 'never answered'])('when the loader is %s, one other takes over', async (fault) => {
    await using shop = await openShop(runtime, { BREAKWATER_TIMEOUT_MS: '2000' });
    const [meter, held] = [await shop.meter(), shop.faults.postgres.holdReply(PRODUCT_LOAD)];
    shop.writer.see().catch(() => {});
    await held.reached;
    if (fault === 'killed') await shop.writer.kill();
    if (fault === 'frozen') shop.writer.freeze();
    const seen = await Promise.all(Array.from({ length: 200 }, () => shop.reader.see()));
    expect(new Set(seen)).toEqual(new Set(['Old']));
    expect(loadsIn(meter)).toBe(2);
    expect(meter.redisCalls.length).toBeLessThan(150);
  });

  test('an expired value is served and refreshed, though the process is frozen between replies', async () => {
    await using shop = await openShop(runtime, { ...PATIENT, BREAKWATER_CATALOG_TTL_SECONDS: '1' });
    await shop.reader.see();
    await shop.sql(
      `alter table breakwater.products disable trigger user; update breakwater.products set title = 'New'`,
    );
    await sleep(1000);
    const meter = await shop.meter();
    expect(await shop.reader.see()).toBe('Old');
    if (runtime === 'lambda') shop.reader.freeze();
    await eventually(async () => (await shop.redis.get('bw:cache:entry:catalog.products:shoe:v2')).includes('New'));
    expect(loadsIn(meter)).toBe(1);
  });

  test('overlapping batches of fresh, expired, cold and absent ids take one statement each at most', async () => {
    await using shop = await openShop(runtime, { ...PATIENT, BREAKWATER_CATALOG_TTL_SECONDS: '1' });
    await seedProducts(shop, 'p', 60);
    await shop.writer.admin.post('/v1/admin/jobs/run');
    const batch = (instance, from: number, length: number) =>
      instance.public.get(`/v1/products?ids=${Array.from({ length }, (_, n) => `p${from + n}`)}`);
    await batch(shop.reader, 1, 20);
    await sleep(1000);
    await batch(shop.reader, 21, 10);

    const meter = await shop.meter();
    const starts = [1, 11, 21, 31, 6, 26];
    const replies = await Promise.all(starts.map((from, n) => batch(shop.instances[n % 2], from, 40)));
    expect(replies.map(({ body }) => body.items.length)).toEqual([40, 40, 40, 30, 40, 35]);
    expect(loadsIn(meter)).toBeLessThanOrEqual(starts.length);
  });

  test('a batch of 100 cold ids takes one statement', async () => {
    await using shop = await openShop(runtime, PATIENT);
    await seedProducts(shop, 'p', 100);
    const [meter, ids] = [await shop.meter(), Array.from({ length: 100 }, (_, n) => `p${n + 1}`)];
    await shop.writer.admin.put('/v1/admin/products/replayed', product());
    expect((await shop.reader.public.get(`/v1/products?ids=${ids}`)).body.items).toHaveLength(100);
    expect(loadsIn(meter)).toBe(1);
  });

  test('1,000 failed loads leave no lease, and no key without an expiry', async () => {
    await using shop = await openShop(runtime, PATIENT);
    await shop.sql('alter table breakwater.products rename column brand to hidden');
    for (let from = 0; from < 1000; from += 100) {
      const ids = Array.from({ length: 100 }, (_, n) => `p${from + n}`);
      expect((await shop.reader.server.get(`/v1/products?ids=${ids}`)).status).toBeGreaterThanOrEqual(500);
    }
    expect(await shop.redis.keys('*:entry:catalog.products:*')).toEqual([]);
    for (const key of await shop.redis.keys('*:cache:*')) expect(await shop.redis.pttl(key), key).not.toBe(-1);
  });

  test('no real product gets 404 while the Bloom filter is deleted and rebuilt', async () => {
    await using shop = await openShop(runtime, PATIENT);
    let isDone = false;
    const rebuilding = (async () => {
      while (!isDone) {
        await shop.redis.del('bw:cache:bloom:catalog.products:live:v2');
        await shop.writer.admin.post('/v1/admin/jobs/run');
        await sleep(30);
      }
    })();
    const statuses = [];
    for (let n = 0; n < 30; n++) {
      await shop.reader.admin.put(`/v1/admin/products/new-${n}`, product());
      for (const id of [n, n >> 1])
        statuses.push((await shop.reader.public.get(`/v1/products/new-${id}`, FRESH)).status);
    }
    isDone = true;
    await rebuilding;
    expect(new Set(statuses)).toEqual(new Set([200]));
  });
});

// Lambda gives an instance one request at a time, so these cannot happen there.
describe.each(['workers', 'node'])('on %s', (runtime) => {
  test.each([
    ['on the same instance', (shop) => shop.reader.write('New')],
    ['a second earlier on another', (shop) => shop.write('New').then(() => pastBound(1000))],
  ])('a reader does not join a load from before a write %s', async (_name, write) => {
    await using shop = await openShop(runtime, PATIENT);
    const [meter, held] = [await shop.meter(), shop.faults.postgres.holdReply(PRODUCT_LOAD)];
    let isAnswered = false;
    const slowRead = shop.reader.see().then(() => {
      isAnswered = true;
    });
    await held.reached;
    await write(shop);
    expect([await shop.reader.see(), loadsIn(meter), isAnswered]).toEqual(['New', 2, false]);
    held.release();
    await slowRead;
    expect([await shop.reader.see(), await shop.reader.see(FRESH)]).toEqual(['New', 'New']);
  });

  test('a load outlives the client that started it', async () => {
    await using shop = await openShop(runtime, PATIENT);
    const [meter, held] = [await shop.meter(), shop.faults.postgres.holdReply(PRODUCT_LOAD)];
    const client = get(`${shop.reader.url}/v1/products/shoe`).on('error', () => {});
    await held.reached;
    // workerd notices a reset, but not a polite close.
    await once(client.socket.resetAndDestroy(), 'close');
    await shop.reader.public.get('/health');
    const readers = Array.from({ length: 50 }, () => shop.reader.see());
    await shop.reader.public.get('/health');
    held.release();
    expect(await Promise.all(readers)).toEqual(Array(50).fill('Old'));
    expect(loadsIn(meter)).toBe(1);
  });

  test('a reader that hangs up on the load of another leaves nothing in the log', async () => {
    await using shop = await openShop(runtime, PATIENT);
    const held = shop.faults.postgres.holdReply(PRODUCT_LOAD);
    const first = shop.reader.see();
    await held.reached;
    const client = get(`${shop.reader.url}/v1/products/shoe`).on('error', () => {});
    await once(client, 'finish');
    await shop.reader.public.get('/health');
    await once(client.socket.resetAndDestroy(), 'close');
    await shop.reader.public.get('/health');
    held.release();
    expect([await first, await shop.reader.see()]).toEqual(['Old', 'Old']);
    expect(shop.reader.logs()).not.toContain('different request context');
  });

  test('the bulkhead queues, refuses the rest at once, and gives every slot back', async () => {
    const limits = { BREAKWATER_BULKHEAD_RUNNING: '1', BREAKWATER_BULKHEAD_QUEUED: '3' };
    await using shop = await openShop(runtime, { ...PATIENT, ...limits });
    for (let round = 0; round < 3; round++) {
      const [held, statuses] = [shop.faults.postgres.holdReply('where id = $1'), []];
      const read = async () => statuses.push((await shop.reader.admin.get('/v1/admin/products/shoe')).status);
      const reads = Array.from({ length: 10 }, read);
      await eventually(() => statuses.length === 6);
      await held.reached;
      held.release();
      await Promise.all(reads);
      expect(statuses).toEqual([...Array(6).fill(503), ...Array(4).fill(200)]);
    }
  });
});
