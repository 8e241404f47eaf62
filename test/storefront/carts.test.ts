import * as fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { outcomeOf, tally, times } from '../sales/sale-kit.ts';
import { eventually } from '../support/eventually.ts';
import { runtimes } from '../support/fleet.ts';
import { type Instance, logIn, putProduct, putProducts, storefrontCalls, useShop, useStores, withKey } from './shop.ts';

const add = (shopper, productId, quantity, key?, variantId = '42') =>
  shopper.post('/v1/cart/lines', { productId, variantId, quantity }, withKey(key));
const set = (shopper, productId, quantity) => shopper.put(`/v1/cart/lines/${productId}/42`, { quantity });
const contentsOf = ({ body }) => body.lines.map(({ productId, quantity }) => `${quantity} ${productId}`);

describe.each(runtimes)('carts on %s', (runtime) => {
  const shop = useShop(runtime);
  beforeAll(async () => {
    const variants = [{ id: '42', sku: 'S-42', options: { Size: '42' }, price: 12900 }];
    await putProduct(shop.app, 'shoe', { variants, images: ['shoe.jpg'] });
    await putProduct(shop.app, 'hat');
    await putProduct(shop.app, '扇子', { currency: 'JPY' });
  });

  it('sets, adds, removes and clears', async () => {
    const ann = shop.app.withToken(await logIn(shop.app, 'ann'));
    expect((await ann.get('/v1/cart')).body).toEqual({ lines: [], totals: [] });
    await set(ann, 'shoe', 1);
    await add(ann, 'hat', 1);
    await set(ann, '扇子', 4);
    const added = await add(ann, 'shoe', 2);
    expect(contentsOf(added)).toEqual(['3 shoe', '1 hat', '4 扇子']);
    expect(added.body.lines[0]).toEqual({
      ...{ productId: 'shoe', variantId: '42', quantity: 3, state: 'available', title: 'Title of shoe', sku: 'S-42' },
      ...{ options: { Size: '42' }, image: 'shoe.jpg', price: 12900, total: 38700, currency: 'USD' },
    });
    expect(added.body.totals).toEqual([
      { currency: 'USD', total: 39700 },
      { currency: 'JPY', total: 4000 },
    ]);
    expect((await ann.get('/v1/cart')).body).toEqual(added.body);
    expect((await shop.app.shopper('bo').get('/v1/cart')).body.lines).toEqual([]);

    expect(contentsOf(await ann.delete('/v1/cart/lines/shoe/42'))).toEqual(['1 hat', '4 扇子']);
    expect(contentsOf(await set(ann, 'hat', 0))).toEqual(['4 扇子']);
    expect((await ann.delete('/v1/cart')).status).toBe(204);
    expect(contentsOf(await ann.get('/v1/cart'))).toEqual([]);
  });

  it('shows the present price, and marks a line whose product or variant is gone', async () => {
    const cy = shop.app.shopper('cy');
    for (const id of await putProducts(shop.app, 'p', 4)) await add(cy, id, 2, id);
    await putProduct(shop.app, 'p0', { variants: [{ id: '42', price: 5 }] });
    await putProduct(shop.app, 'p1', { variants: [{ id: '43', price: 5 }] });
    await putProduct(shop.app, 'p2', { status: 'draft' });
    await shop.app.admin.delete('/v1/admin/products/p3');

    const { body } = await cy.get('/v1/cart');
    expect(body.lines.map(({ state }) => state)).toEqual(['available', 'gone', 'gone', 'gone']);
    expect(body.lines[2]).toEqual({ productId: 'p2', variantId: '42', quantity: 2, state: 'gone' });
    expect(body.totals).toEqual([{ currency: 'USD', total: 10 }]);
    expect(outcomeOf(await add(cy, 'p3', 2, 'p3'))).toBe('200');
    expect(contentsOf(await cy.delete('/v1/cart/lines/p3/42'))).toHaveLength(3);
  });

  it('adds once for one key, however many instances get it at once', async () => {
    const shoppers = [shop.app, shop.instance()].map((app) => app.shopper('di'));
    const replies = await times(12, (n) => add(shoppers[n % 2], 'hat', 2, 'double-click'));
    expect(new Set(replies.flatMap(contentsOf))).toEqual(new Set(['2 hat']));
    expect(replies.filter(({ headers }) => headers.get('idempotent-replayed') === 'true')).toHaveLength(11);
    expect(outcomeOf(await add(shoppers[0], 'hat', 3, 'double-click'))).toBe('422 idempotency_key_reused');
    expect(contentsOf(await add(shop.app.shopper('ed'), 'hat', 3, 'double-click'))).toEqual(['3 hat']);
  });

  it('refuses bad lines, and remembers no refusal', async () => {
    const flo = shop.app.shopper('flo');
    await set(flo, 'hat', 9999);
    const replies = await Promise.all([
      add(flo, 'later', 1, 'early'),
      add(flo, 'hat', 1, 'variant', 'XL'),
      add(flo, 'hat', 1),
      add(flo, 'hat', 0),
      set(flo, 'hat', 1.5),
      flo.post('/v1/cart/lines', { productId: 'hat', variantId: '42', quantity: 1 }),
      shop.app.public.get('/v1/cart'),
    ]);
    expect(replies.map(outcomeOf)).toEqual([
      ...['404 unknown_variant', '404 unknown_variant', '409 quantity_too_large', '422 invalid_input'],
      ...['422 invalid_input', '400 invalid_request', '401 unauthorized'],
    ]);
    await putProduct(shop.app, 'later');
    expect(contentsOf(await add(flo, 'later', 1, 'early'))).toEqual(['9999 hat', '1 later']);
  });
});

describe('a cart', () => {
  const shop = useStores();
  const ids = Array.from({ length: 251 }, (_, n) => `p${n}`);
  let app: Instance;
  beforeAll(async () => {
    app = shop.instance();
    await putProducts(app, 'p', ids.length);
  });

  it('lives 7 days from its last change, which a read is not', async () => {
    const [ann, key] = [app.shopper('ann'), 'bw:storefront:cart:ann:v1'];
    const daysAfter = async (action) => {
      await shop.stores.redis.expire(key, 86_400);
      await action();
      return Math.round((await shop.stores.redis.ttl(key)) / 86_400);
    };
    expect(await daysAfter(() => set(ann, 'p0', 1))).toBe(7);
    expect(await daysAfter(() => add(ann, 'p1', 1))).toBe(7);
    expect(await daysAfter(() => set(ann, 'p1', 0))).toBe(7);
    expect(await daysAfter(() => ann.get('/v1/cart'))).toBe(1);
  });

  it('adds once when the reply from Redis is lost, or the first attempt arrives last', async () => {
    const bo = app.shopper('bo');
    shop.stores.faults.redis.dropReplies(1, ':cart:bo:');
    expect(contentsOf(await add(bo, 'p0', 1))).toEqual(['1 p0']);

    const held = shop.stores.faults.redis.holdRequest(':cart:bo:');
    const first = add(bo, 'p0', 1, 'slow');
    await held.reached;
    await add(bo, 'p0', 1, 'slow');
    held.release();
    expect(contentsOf(await first)).toEqual(['2 p0']);
  });

  it('has 250 lines at most, keeps 250 idempotency records, and is priced with one statement', async () => {
    const cy = app.shopper('cy');
    await add(cy, 'p0', 1, 'oldest');
    expect(tally(await times(250, (n) => add(cy, ids[n + 1], 1)))).toEqual({ 200: 249, '409 cart_full': 1 });
    expect((await add(cy, 'p0', 1, 'oldest')).headers.get('idempotent-replayed')).toBe('true');
    const recordBytes = () => shop.stores.redis.strlen('bw:storefront:receipts:cart:cy:v1');
    const full = await recordBytes();
    expect(outcomeOf(await add(cy, 'p0', 1))).toBe('200');
    expect(await recordBytes()).toBe(full);

    await times(100, (n) => set(app.shopper('di'), ids[n], 1));
    await app.settled();
    await app.services.catalog.products.clear();
    const meter = await shop.stores.meter();
    expect((await shop.instance().shopper('di').get('/v1/cart')).body.lines).toHaveLength(100);
    expect(meter.statements.filter((text) => text.includes('from breakwater.products'))).toHaveLength(1);
    expect(storefrontCalls(meter)).toHaveLength(1);
  });

  it('marks a line that would take a total past exact numbers, and counts the others', async () => {
    const ed = app.shopper('ed');
    for (const id of ['yacht', 'jet']) await putProduct(app, id, { variants: [{ id: '42', price: 999_999_999_999 }] });
    const alone = await set(ed, 'yacht', 9999);
    expect(alone.body).toEqual({
      lines: [{ productId: 'yacht', variantId: '42', quantity: 9999, state: 'too_large' }],
      totals: [],
    });

    await set(ed, 'yacht', 5001);
    await set(ed, 'jet', 5000);
    const { body } = await set(ed, 'p0', 1);
    expect(body.lines.map(({ state }) => state)).toEqual(['available', 'too_large', 'available']);
    expect(body.totals).toEqual([{ currency: 'USD', total: 5_000_999_999_995_999 }]);
  });

  it('never refuses a change that it has made, when the limit on reads runs out', async () => {
    const limited = shop.instance({ BREAKWATER_COSTLY_READS_PER_MINUTE: '1' });
    limited.clock.stop();
    const flo = limited.withToken(await logIn(limited, 'flo'));
    for (const id of ['p0', 'p1']) await set(app.shopper('flo'), id, 1);
    await eventually(async () => (await flo.get('/v1/likes')).status === 429);
    const removal = await flo.delete('/v1/cart/lines/p0/42');
    expect([removal.status, removal.body.lines?.length]).toEqual([200, 1]);
  });

  it('agrees with a map under any changes and repeats', async () => {
    const change = fc.record({ isAdd: fc.boolean(), id: fc.nat(3), quantity: fc.nat(3), isRepeated: fc.boolean() });
    const agrees = fc.asyncProperty(fc.array(change, { maxLength: 12 }), async (changes) => {
      const [shopper, model] = [app.shopper(crypto.randomUUID()), new Map()];
      for (const [step, { isAdd, id, quantity, isRepeated }] of changes.entries()) {
        const send = () => (isAdd ? add(shopper, ids[id], quantity + 1, `${step}`) : set(shopper, ids[id], quantity));
        if (isRepeated) await send();
        model.set(ids[id], isAdd ? (model.get(ids[id]) ?? 0) + quantity + 1 : quantity);
        const expected = [...model].filter(([, units]) => units > 0).map(([name, units]) => `${units} ${name}`);
        expect(contentsOf(await send()).sort()).toEqual(expected.sort());
      }
    });
    await fc.assert(agrees, { seed: 1, numRuns: 20 });
  });
});
