// A sale on a small PostgreSQL, beside pollers, crawlers and a town that all share one address with the buyers.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { linesOf, openSale, outcomeOf, startShop, tally, termsOf, times } from '../sales/sale-kit.ts';
import { startFleet } from '../support/fleet.ts';
import { PATIENT } from '../support/stores.ts';

const SEED = Number(process.env.SALE_SEED ?? 1);
const [BUYERS, UNITS, PAST_SALES] = [80, 50, 30];
const MOST_REQUESTS_EACH = 400;

/** Does `act` over and over until the buyers are done, and returns the replies. */
async function meanwhile(sale: { isOver: boolean }, act) {
  const replies = [];
  for (let turn = 0; turn < MOST_REQUESTS_EACH && !sale.isOver; turn++) replies.push(await act(turn));
  return replies;
}

// A Lambda instance takes one request at a time, and AWS would start more of them for more connections.
test.each([
  { runtime: 'workers', instances: 2, pollers: 150 },
  { runtime: 'lambda', instances: 3, pollers: 12 },
])(
  'on $runtime, every honest buyer gets a true answer',
  { timeout: 300_000 },
  async ({ runtime, instances, pollers }) => {
    await using stores = await startShop({ ownPostgres: { max_connections: '20', fsync: 'off' } });
    const env = { ...stores.env, ...PATIENT, BREAKWATER_COSTLY_READS_PER_MINUTE: '600' };
    await using fleet = await startFleet({ runtime, instances, env });
    const dice = await fc.sample(fc.nat(), { seed: SEED, numRuns: 10_007 });
    let thrown = 0;
    const roll = () => dice[thrown++ % dice.length];
    const anyInstance = () => fleet.instances[roll() % instances];
    const logIn = async (shopperId: string) => (await fleet.server.post('/v1/sessions', { shopperId })).body.token;

    const stock = Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`size-${n}`, 1]));
    for (let n = 0; n < PAST_SALES; n++) await fleet.admin.put(`/v1/admin/sales/past-${n}`, termsOf({ stock }));
    const sale = await openSale(fleet, { stock: { a: UNITS + 1 }, holdSeconds: 3600 });
    await fleet.runScheduled();
    await fleet.public.get('/v1/products/shoe');
    const reserve = (token: string) =>
      anyInstance()
        .withToken(token)
        .post(`/v1/sales/${sale.id}/reservations`, { lines: linesOf({ a: 1 }) }, { 'idempotency-key': 'once' });
    const poller = await logIn('poller');
    const polled = (await reserve(poller)).body.id;
    const tokens = await times(BUYERS, (n) => logIn(`buyer-${n}`));

    const crawls = [
      () => `/v1/sales?limit=${1 + (roll() % 100)}&cursor=${roll()}_a`,
      () => `/v1/sales/unknown-${roll()}`,
      () => `/v1/products/unknown-${roll()}`,
      () => `/v1/products?category=Aisle+${roll()}`,
      () => `/v1/stores/unknown-${roll()}`,
      () => `/v1/like-counts?ids=${roll()}`,
    ];
    const browsing = [
      ({ get }) => get(`/v1/sales/${sale.id}`),
      ({ get }) => get('/v1/products/shoe'),
      ({ post }) => post('/v1/visits', { visitorId: `visitor-${roll()}` }),
    ];
    const state = { isOver: false };
    const nuisances = Promise.all([
      times(pollers, () => meanwhile(state, () => anyInstance().withToken(poller).get(`/v1/reservations/${polled}`))),
      times(pollers / 6, () => meanwhile(state, () => anyInstance().public.get(crawls[roll() % crawls.length]()))),
    ]);
    const town = times(6, () => meanwhile(state, (turn) => browsing[turn % browsing.length](anyInstance().public)));

    const outcomes = [];
    async function buy(token: string) {
      const hold = await reserve(token);
      const payment = { paymentRef: token.slice(-20) };
      const paid =
        hold.status === 201 && (await anyInstance().server.post(`/v1/reservations/${hold.body.id}/confirm`, payment));
      outcomes.push(paid ? `paid ${outcomeOf(paid)}` : outcomeOf(hold).replace(/all_held|sold_out/, 'none left'));
    }
    try {
      for (let wave = 0; wave < BUYERS; wave += 10) await Promise.all(tokens.slice(wave, wave + 10).map(buy));
    } finally {
      state.isOver = true;
      await Promise.allSettled([nuisances, town]);
    }

    expect(outcomes.toSorted()).toEqual([
      ...Array(BUYERS - UNITS).fill('409 none left'),
      ...Array(UNITS).fill('paid 200'),
    ]);
    expect(await sale.counts()).toEqual({ a: [0, 1, UNITS] });
    expect(Object.keys(tally((await town).flat())).toSorted()).toEqual(['200', '204']);
    expect((await nuisances).flat(2).length).toBeGreaterThan(BUYERS);
  },
);
