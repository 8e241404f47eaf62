import * as fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { watchDrop } from '../../shared/client/client.ts';
import { HOLD_MS, ModelShop } from './model-shop.ts';

const lines = [{ itemId: 'a', quantity: 1 }];
const pass = (ms: number) => vi.advanceTimersByTimeAsync(ms);
const channels = new Set<Channel>();
const page = Object.assign(new EventTarget(), { hidden: false });

class Channel {
  onmessage;
  constructor() {
    channels.add(this);
  }
  postMessage(message) {
    const data = structuredClone(message);
    for (const other of channels)
      if (other !== this) setTimeout(() => channels.has(other) && other.onmessage({ data }), 1);
  }
  close() {
    channels.delete(this);
  }
}

beforeEach(() => {
  vi.useFakeTimers();
  vi.stubGlobal('BroadcastChannel', Channel);
  vi.stubGlobal('document', Object.assign(page, { hidden: false }));
});
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
  vi.restoreAllMocks();
});

function openTab({ fetch }: ModelShop, options = {}) {
  const drop = watchDrop({ url: 'https://drops.example', saleId: 's', token: () => 'ann', fetch, ...options });
  return { ...drop, [Symbol.dispose]: drop.subscribe(() => {}), phase: () => drop.getState().phase };
}

const tabNumber = fc.nat(2);
const act = fc.record({
  kind: fc.constant('act'),
  tab: tabNumber,
  pick: fc.nat(5),
  twice: fc.boolean(),
  lost: fc.boolean(),
});
const step = fc.oneof(
  { weight: 8, arbitrary: act },
  { weight: 8, arbitrary: fc.record({ kind: fc.constantFrom('offer', 'offer', 'capture', 'void', 'refund') }) },
  { weight: 3, arbitrary: fc.record({ kind: fc.constantFrom('reload', 'outage', 'wait'), tab: tabNumber }) },
  { weight: 1, arbitrary: fc.record({ kind: fc.constantFrom('end', 'wait'), tab: tabNumber }) },
);
const world = fc.record({
  isQueued: fc.boolean(),
  latencies: fc.array(fc.integer({ min: 1, max: 80 }), { minLength: 1, maxLength: 5 }),
  skewMs: fc.integer({ min: -86_400_000, max: 86_400_000 }),
});

test('three tabs say what the model says, through acts, lost replies, reloads and outages, on a wrong clock', async () => {
  const seen = new Set<string>();
  const run = async (terms, steps) => {
    const shop = new ModelShop(terms);
    const tabs = [openTab(shop), openTab(shop), openTab(shop)];
    async function expectTruthWithin(ms: number) {
      const isTold = () => {
        shop.tick();
        return tabs.every((tab) => tab.phase() === shop.truth && !tab.getState().busy);
      };
      for (let waited = 0; waited < ms && !isTold(); waited += 250) await pass(250);
      expect(tabs.map((tab) => tab.phase())).toEqual(tabs.map(() => shop.truth));
      if (['paid', 'waiting'].includes(shop.truth))
        for (const tab of tabs) expect(tab.getState().actions).not.toContain('pay');
      seen.add(shop.truth);
    }
    try {
      await expectTruthWithin(2000);
      for (const { kind, tab, pick, twice, lost } of steps) {
        if (kind === 'act') {
          const { actions } = tabs[tab].getState();
          // The first action is the way forward, and is taken most often.
          const action = actions[pick === 0 ? actions.length - 1 : 0];
          shop.losesNextReply = lost;
          if (action) tabs[tab][action](lines);
          if (action && twice) tabs[(tab + pick) % 3][action](lines);
          await pass(250);
          await expectTruthWithin(1750);
        } else if (kind === 'reload') {
          tabs[tab][Symbol.dispose]();
          tabs[tab] = openTab(shop);
          await expectTruthWithin(2000);
        } else {
          shop.isDown = kind === 'outage';
          if (kind === 'outage' || kind === 'wait') await pass(kind === 'wait' ? HOLD_MS : 45_000);
          shop.isDown = false;
          shop.happen(kind);
          await expectTruthWithin(40_000);
        }
      }
    } finally {
      for (const tab of tabs) tab[Symbol.dispose]();
    }
  };
  const steps = fc.array(step, { minLength: 10, maxLength: 30 });
  await fc.assert(fc.asyncProperty(world, steps, run), { seed: 25, numRuns: 60 });
  const phases = ['checking', 'ended', 'not_charged', 'offered', 'open', 'paid', 'paying', 'refunded', 'waiting'];
  expect([...seen].sort()).toEqual(phases);
});

async function waitingShop() {
  const shop = new ModelShop({ isQueued: true, latencies: [40], skewMs: 0 });
  const tabs = [openTab(shop), openTab(shop), openTab(shop)];
  await pass(500);
  tabs[0].enter(lines);
  await pass(500);
  async function requestsIn(ms: number) {
    shop.requests.length = 0;
    await pass(ms);
    return shop.requests;
  }
  return { shop, tabs, requestsIn, [Symbol.dispose]: () => tabs.map((tab) => tab[Symbol.dispose]()) };
}

test('waiting tabs share one poll of the sale alone, which slows when hidden and stops at the end', async () => {
  // Two tabs that draw the same pace, to the millisecond, both poll before either hears of the other.
  vi.spyOn(Math, 'random').mockReturnValueOnce(0.8).mockReturnValueOnce(0.5).mockReturnValueOnce(0.2);
  using crowd = await waitingShop();
  expect(new Set(await crowd.requestsIn(60_000))).toEqual(new Set(['GET s']));
  expect(crowd.shop.requests.length).toBeGreaterThan(40);
  expect(crowd.shop.requests.length).toBeLessThan(70);

  page.hidden = true;
  page.dispatchEvent(new Event('visibilitychange'));
  expect((await crowd.requestsIn(60_000)).length).toBeLessThan(5);

  page.hidden = false;
  crowd.shop.happen('end');
  await pass(30_000);
  expect(crowd.tabs[2].getState()).toMatchObject({ phase: 'ended', setback: 'missed', actions: [] });
  expect(await crowd.requestsIn(3_600_000)).toEqual([]);
});

test('a slow read from before the shopper left does not bring their place back', async () => {
  using crowd = await waitingShop();
  crowd.shop.delaysNextStandingMs = 3000;
  using late = openTab(crowd.shop);
  await pass(500);
  crowd.tabs[0].leave();
  await pass(4000);
  expect([late, ...crowd.tabs].map((tab) => tab.phase())).toEqual(['open', 'open', 'open', 'open']);
});

test('an outage is said, and the crowd does not then ask the database', async () => {
  using crowd = await waitingShop();
  crowd.shop.isDown = true;
  expect(new Set(await crowd.requestsIn(60_000))).toEqual(new Set(['GET s']));
  expect(crowd.tabs.map((tab) => tab.phase())).toEqual(['offline', 'offline', 'offline']);
});

test('an act that failed is said for a moment', async () => {
  const shop = new ModelShop({ isQueued: false, latencies: [40], skewMs: 0 });
  const { fetch } = shop;
  shop.fetch = (url, init) => fetch(url.replace('reservations', 'unknown'), init);
  using tab = openTab(shop);
  await pass(500);
  tab.reserve(lines);
  await pass(500);
  expect(tab.getState()).toMatchObject({ phase: 'open', problem: 'refused', busy: undefined });
  await pass(10_000);
  expect(tab.getState().problem).toBeUndefined();
});

test('with no listener it asks nothing', async () => {
  const crowd = await waitingShop();
  crowd[Symbol.dispose]();
  expect(await crowd.requestsIn(60_000)).toEqual([]);
});

test.each([
  [10_000, 'checking'],
  [180_000, 'not_charged'],
])('a late payer whose shop reports the money after %i ms reads %s, and then that it is owed', async (ms, phase) => {
  const shop = new ModelShop({ isQueued: false, latencies: [40], skewMs: 0 });
  using before = openTab(shop);
  await pass(500);
  before.reserve(lines);
  await pass(HOLD_MS + 1000);
  using back = openTab(shop, { reservationId: 'h0' });
  await pass(ms);
  expect(back.phase()).toBe(phase);
  shop.happen('owe');
  await pass(30_000);
  expect([before.phase(), back.phase()]).toEqual(['refund_due', 'refund_due']);
});

test('a waiting page never leaves more time between polls than its place allows', async () => {
  vi.spyOn(Math, 'random').mockReturnValue(0.99);
  using crowd = await waitingShop();
  expect(crowd.tabs[0].getState().place.pollAfterSeconds).toBe(1);
  crowd.tabs[1][Symbol.dispose]();
  crowd.tabs[2][Symbol.dispose]();
  expect((await crowd.requestsIn(60_000)).length).toBeGreaterThanOrEqual(60);
});

test('a listener that throws does not leave the store busy', async () => {
  const reported = vi.spyOn(console, 'error').mockImplementation(() => {});
  const shop = new ModelShop({ isQueued: false, latencies: [40], skewMs: 0 });
  using tab = openTab(shop);
  const stop = tab.subscribe(({ phase }) => expect(phase).not.toBe('offered'));
  await pass(500);
  tab.reserve(lines);
  await pass(500);
  stop();
  expect(tab.getState()).toMatchObject({ phase: 'offered', busy: undefined });
  expect(reported).toHaveBeenCalled();
});

test('an action sends the metadata that the options have by then', async () => {
  const fetch = vi.fn(new ModelShop({ isQueued: false, latencies: [40], skewMs: 0 }).fetch);
  const options = { url: 'https://drops.example', saleId: 's', token: () => 'ann', fetch, metadata: { note: 'old' } };
  const drop = watchDrop(options);
  using _subscription = { [Symbol.dispose]: drop.subscribe(() => {}) };
  await pass(500);
  options.metadata = { note: 'new' };
  drop.reserve(lines);
  await pass(500);
  const bodies = fetch.mock.calls.flatMap(([, { body }]) => (body ? JSON.parse(body) : []));
  expect(bodies).toEqual([{ lines, metadata: { note: 'new' } }]);
});
