import * as fc from 'fast-check';
import { describe, expect, it, onTestFinished } from 'vitest';
import { openSale, outcomeOf, times } from '../sales/sale-kit.ts';
import { eventually } from '../support/eventually.ts';
import { runtimes } from '../support/fleet.ts';
import { logIn, putProducts, storefrontCalls, useShop, useStores, withKey } from './shop.ts';

const BEST_SELLERS = '/v1/leaderboards/best-sellers';
const REBUILD = '/v1/admin/leaderboards/best-sellers/rebuild';

const pathOf = (board, member) => `/v1/leaderboards/${board}/members/${encodeURIComponent(member)}`;
const rowsOf = (entries) => entries.map(({ rank, member, score }) => `${rank}. ${member} ${score}`);
const topOf = async (caller, path) => rowsOf((await caller.get(path)).body.items);
const saleOf = (app, productId, terms = {}) =>
  openSale(app, { productId, stock: { a: 1000 }, limitPerShopper: 100, ...terms });

describe.each(runtimes)('leaderboards on %s', (runtime) => {
  const shop = useShop(runtime);
  const set = (board, member, score) => shop.app.server.put(pathOf(board, member), { score });
  const add = (board, member, delta, key?) =>
    shop.app.server.post(`${pathOf(board, member)}/add`, { delta }, withKey(key));

  it('ranks from the highest, with ties by name, in pages and around a member', async () => {
    const { server } = shop.app;
    for (const [member, score] of Object.entries({ 'zoë/1%': 4.5, bo: 7, ann: 7, cy: -1, di: 0 })) {
      await set('quiz', member, score);
    }
    const { body: page } = await server.get('/v1/leaderboards/quiz?limit=3');
    expect(rowsOf(page.items)).toEqual(['1. ann 7', '2. bo 7', '3. zoë/1% 4.5']);
    const { body: last } = await server.get(`/v1/leaderboards/quiz?limit=2&cursor=${page.nextCursor}`);
    expect([rowsOf(last.items), last.nextCursor]).toEqual([['4. di 0', '5. cy -1'], null]);

    const { body } = await server.get(pathOf('quiz', 'bo'));
    expect([[body], body.above, body.below].map(rowsOf)).toEqual([
      ['2. bo 7'],
      ['1. ann 7'],
      ['3. zoë/1% 4.5', '4. di 0'],
    ]);
    expect((await set('quiz', 'cy', 8)).body).toEqual({ rank: 1, member: 'cy', score: 8 });
    await server.delete(pathOf('quiz', 'bo'));
    expect(outcomeOf(await server.get(pathOf('quiz', 'bo')))).toBe('404 not_found');
    await server.delete('/v1/leaderboards/quiz');
    expect(await topOf(server, '/v1/leaderboards/quiz')).toEqual([]);
  });

  it('adds once for each key, also when a reply is lost', async () => {
    shop.stores.faults.redis.dropReplies(1, ':board:points:');
    await times(15, (n) => add('points', 'ann', 10, `key-${n % 5}`));
    const replay = await add('points', 'ann', 10, 'key-0');
    expect([replay.body.score, replay.headers.get('idempotent-replayed')]).toEqual([50, 'true']);
    expect(outcomeOf(await add('points', 'bo', 10, 'key-0'))).toBe('422 idempotency_key_reused');

    await shop.app.server.delete(pathOf('points', 'ann'));
    expect((await add('points', 'ann', 10, 'key-0')).body).toEqual({ rank: null, member: 'ann', score: null });
  });

  it('keeps whole scores exact, and refuses a sum that would not be', async () => {
    await set('large', 'ann', Number.MAX_SAFE_INTEGER - 1);
    expect((await add('large', 'ann', 1)).body.score).toBe(Number.MAX_SAFE_INTEGER);
    expect(outcomeOf(await add('large', 'ann', 1))).toBe('409 score_too_large');
  });

  it('hides a board until it is made public, and takes scores only from the server', async () => {
    const ann = shop.app.withToken(await logIn(shop.app, 'ann'));
    await set('spenders', 'bo', 1);
    const reads = async () => [await ann.get('/v1/leaderboards/spenders'), await ann.get(pathOf('spenders', 'bo'))];
    for (const isPublic of [true, false]) {
      expect((await reads()).map(({ status }) => status)).toEqual(isPublic ? [404, 404] : [200, 200]);
      await shop.app.server.put('/v1/leaderboards/spenders', { public: isPublic });
    }
    expect((await reads()).map(({ status }) => status)).toEqual([404, 404]);
    expect((await shop.app.server.get('/v1/leaderboards/spenders')).headers.get('cache-control')).toBe('no-store');
    expect(outcomeOf(await ann.put(pathOf('spenders', 'ann'), { score: 9 }))).toBe('403 forbidden');
    expect((await set('most-liked', 'hat', 9)).body.detail).toContain('is built in');
  });

  it('counts best sellers from orders and refunds, without rehearsals, and rebuilds them', async () => {
    const { app, stores } = shop;
    await putProducts(app, 'p', 3);
    const [first, second] = [await saleOf(app, 'p0'), await saleOf(app, 'p1')];
    await (await saleOf(app, 'p2', { rehearsal: true })).buy('ann', { a: 9 });
    const order = await first.buy('ann', { a: 5 });
    await second.buy('bo', { a: 3 });
    await eventually(async () => expect(await topOf(app.public, BEST_SELLERS)).toEqual(['1. p0 5', '2. p1 3']));

    await first.refund(order, { a: 5 }, true);
    await app.runScheduled();
    expect(await stores.redis.zrange('bw:storefront:board:best-sellers:v1', 0, -1)).toEqual(['p1']);

    await stores.redis.zadd('bw:storefront:board:best-sellers:v1', -99, 'p1');
    expect((await app.admin.post(REBUILD)).body).toEqual({ position: '3', productsChanged: 1 });
    expect(await topOf(app.public, BEST_SELLERS)).toEqual(['1. p1 3']);
  });
});

describe('a board', () => {
  const shop = useStores();

  it('agrees with a sort, for any members and scores', async () => {
    const { leaderboards } = await shop.instance().services.load('storefront');
    const score = fc.oneof(fc.integer({ min: -2, max: 2 }), fc.double({ min: -1e15, max: 1e15, noNaN: true }));
    const scores = fc.array(fc.tuple(fc.string({ unit: 'grapheme', minLength: 1, maxLength: 2 }), score));
    const agrees = fc.asyncProperty(scores, async (sets) => {
      const board = crypto.randomUUID();
      for (const [member, score] of sets) await leaderboards.set(board, member, score);
      const expected = [...new Map(sets)]
        .sort(([a, x], [b, y]) => y - x || Buffer.compare(Buffer.from(a), Buffer.from(b)))
        .map(([member, score], index) => ({ rank: index + 1, member, score: score + 0 }));
      expect(await leaderboards.top({ board, seesPrivate: true }, 100)).toEqual(expected);
    });
    await fc.assert(agrees, { seed: 1, numRuns: 40 });
  });

  it('takes no member past its millionth', async () => {
    const fill = "for i = 1, 1e6, 4 do redis.call('ZADD', KEYS[1], i, i, i, i + 1, i, i + 2, i, i + 3) end";
    await shop.stores.redis.eval(fill, 1, 'bw:storefront:board:full:v1');
    const set = (member) => shop.instance().server.put(pathOf('full', member), { score: 1 });
    expect([await set('new'), await set('7')].map(outcomeOf)).toEqual(['409 board_full', '200']);
  });
});

describe('best sellers', () => {
  const shop = useStores();
  let sold = 0;
  const sell = async (quantity) => {
    const app = shop.instance();
    await putProducts(app, 'p', 1);
    await (await saleOf(app, 'p0')).buy('ann', { a: quantity });
    sold += quantity;
  };
  const catchUp = async () => (await shop.instance().services.load('storefront')).bestSellers.catchUp();
  const expectExact = async () => expect(await topOf(shop.instance().public, BEST_SELLERS)).toEqual([`1. p0 ${sold}`]);

  async function expectOneCountASecond(read) {
    const [meter, startedAt] = [await shop.stores.meter(), Date.now()];
    await read();
    const counts = meter.statements.filter((text) => text.includes('units_sold'));
    expect(counts.length).toBeLessThanOrEqual(1 + (Date.now() - startedAt) / 1000);
  }

  it('counts an order once when two instances count it at the same time', async () => {
    await sell(1);
    await catchUp();
    await sell(2);
    const held = shop.stores.faults.postgres.holdReply('units_sold');
    const slow = catchUp();
    await held.reached;
    await catchUp();
    held.release();
    await slow;
    await expectExact();
  });

  it('heals after Redis is rolled back, flushed, or loses only the board', async () => {
    await sell(3);
    await catchUp();
    const rollBack = await shop.stores.faults.redis.snapshot();
    await sell(4);
    await catchUp();
    await rollBack();
    await eventually(expectExact);

    await shop.stores.faults.redis.flush();
    await expectOneCountASecond(() => times(4, expectExact));

    await shop.stores.redis.del('bw:storefront:board:best-sellers:v1');
    await expectExact();
  });

  it('is not shown as empty by an instance that saw the board just before Redis lost it', async () => {
    await sell(1);
    await catchUp();
    // With its clock stopped, the instance goes on believing that it checked the board a moment ago.
    const app = shop.instance();
    app.clock.stop();
    await app.public.get(BEST_SELLERS);

    await shop.stores.faults.redis.flush();
    expect(await topOf(app.public, BEST_SELLERS)).toEqual([`1. p0 ${sold}`]);
    await shop.stores.redis.del('bw:storefront:board:best-sellers:v1');
    expect((await app.public.get(pathOf('best-sellers', 'p0'))).body.score).toBe(sold);

    const meter = await shop.stores.meter();
    expect(outcomeOf(await app.public.get(pathOf('best-sellers', 'never-sold')))).toBe('404 not_found');
    expect(storefrontCalls(meter)).toHaveLength(1);
  });

  it('starts over when the database is restored to before its cursor', async () => {
    await sell(1);
    await catchUp();
    await shop.stores.redis.zadd('bw:storefront:board:best-sellers:v1', -500, 'p0');
    await shop.stores.redis.set('bw:storefront:best-sellers-cursor:v1', '9999 1');
    await catchUp();
    await expectExact();
  });

  describe('of more products than one call to Upstash can carry', () => {
    const BOARD = 'bw:storefront:board:best-sellers:v1';
    const COUNT = 16_000;

    /** Puts that many products, with ids of 750 bytes, into the feed as one new order, until the test ends. */
    async function sellMany() {
      await sell(1);
      // This also leaves the scripts in Redis, so that the first call to stage a part does stage it.
      await shop.instance().admin.post(REBUILD);
      await sell(1);
      onTestFinished(async () => {
        await shop.stores.sql(`delete from breakwater.order_lines where product_id <> 'p0'`);
        await shop.instance().admin.post(REBUILD);
      });
      await shop.stores.sql(
        `insert into breakwater.order_lines
         select copy.* from breakwater.order_lines line, generate_series(1, $1) n,
           jsonb_populate_record(line, jsonb_build_object('item_id', n, 'product_id', repeat('靴', 250) || n)) copy
         where line.order_id = (select id from breakwater.orders order by created_at desc limit 1)`,
        [COUNT],
      );
    }

    it('are sent in parts, and replace the old board at once', async () => {
      await sellMany();
      const [meter, held] = [await shop.stores.meter(), shop.stores.faults.redis.holdReply(':staged:')];
      const counting = catchUp();
      await held.reached;
      expect(await shop.stores.redis.zcard(BOARD)).toBe(1);
      held.release();
      await counting;
      expect([await shop.stores.redis.zcard(BOARD), await shop.stores.redis.ttl(BOARD)]).toEqual([COUNT + 1, -1]);
      expect(Math.max(...meter.redisCalls.map((call) => Buffer.byteLength(call)))).toBeLessThan(3_000_000);
    });

    it('are not shown if Redis loses a part', async () => {
      await sellMany();
      const held = shop.stores.faults.redis.holdReply(/:staged:.*靴/);
      const rebuilding = shop.instance().admin.post(REBUILD);
      const [staged] = /bw:storefront:staged:\w+:v1/.exec(await held.reached);
      expect(await shop.stores.redis.del(staged)).toBe(1);
      held.release();
      expect(outcomeOf(await rebuilding)).toBe('503 store_unavailable');
      expect(await shop.stores.redis.zcard(BOARD)).toBe(1);
    });
  });

  it('is not reported as rebuilt when Redis loses the old board and the new one, and keeps the cursor', async () => {
    await sell(1);
    await shop.instance().admin.post(REBUILD);
    const held = shop.stores.faults.redis.holdReply(':staged:');
    const rebuilding = shop.instance().admin.post(REBUILD);
    const [staged] = /bw:storefront:staged:\w+:v1/.exec(await held.reached);
    expect(await shop.stores.redis.del(staged, 'bw:storefront:board:best-sellers:v1')).toBe(2);
    held.release();
    expect(outcomeOf(await rebuilding)).toBe('503 store_unavailable');
    await expectExact();
  });

  it('is rebuilt though the reply to its last step is lost', async () => {
    await sell(1);
    await shop.instance().admin.post(REBUILD);
    await sell(1);
    shop.stores.faults.redis.dropReplies(1, /best-sellers-cursor.*:staged:/);
    expect(outcomeOf(await shop.instance().admin.post(REBUILD))).toBe('200');
    await expectExact();
  });

  it('asks PostgreSQL once a second for any crowd, and is served while it is down', async () => {
    await sell(1);
    await catchUp();
    const apps = await times(10, () => shop.instance());
    await expectOneCountASecond(() => times(100, (n) => apps[n % 10].public.get(BEST_SELLERS)));

    shop.stores.faults.postgres.down();
    await shop.stores.redis.del('bw:storefront:best-sellers-lease:v1');
    await expectExact();
  });
});
