import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { openDraw, orderOf, sha256 } from '../queue/queue-kit.ts';
import { outcomeOf, runOut, startShop, times } from '../sales/sale-kit.ts';
import { eventually } from '../support/eventually.ts';
import { createInstance } from '../support/instance.ts';
import { QueueModel } from './queue-model.ts';
import { faultsOn, runScript, SEEDS, sendOn } from './seeded-run.ts';

const STOCK = { a: 2, b: 5, c: 12, d: 60 };
const ITEMS = Object.keys(STOCK);
const FAULTS = { loseReply: 5, kill: 3, flush: 2, rollBack: 2, outage: 1 };
const BEFORE = { enter: 30, repeat: 5, leave: 4, poll: 5, ...FAULTS };
const SHOPPING = { enter: 14, repeat: 3, leave: 8, poll: 14, pay: 8, lapse: 8, payLate: 4, refund: 4, reserve: 8 };
const AFTER = { ...SHOPPING, adjust: 6, advance: 8, pause: 1, audit: 2, ...FAULTS };

test.each(SEEDS)('no fault loses an entry or serves one out of order (SALE_SEEDS=%i)', async (seed) => {
  await using stores = await startShop();
  const start = () => createInstance(stores, { BREAKWATER_BREAKER_OPEN_MS: '20' });
  const instances = [start(), start(), start()];
  const sale = await openDraw(instances[0], { stock: STOCK, limitPerShopper: 5, queue: { offerSeconds: 3600 } });
  const run = { stores, start, instances, sale, model: new QueueModel(), send: sendOn(instances, sale) };
  const actions = { ...actionsOn(run), ...faultsOn(run) };
  const { commitment } = await sale.draw();

  await runScript(actions, BEFORE, { seed, steps: 80 });
  // The start comes amid entries, all three instances draw at once, and one of them never hears that it did.
  stores.faults.postgres.dropReplies(1, 'draw_queue');
  const starting = run.send((sale) => sale.start()).then(() => times(3, (n) => advanceOn(sale.on(instances[n]))));
  await Promise.all([starting, runScript(actions, AFTER, { seed, steps: 300, firstStep: 80 })]);
  await checkTheEnd(run, commitment);
});

function advanceOn(sale) {
  return sale.advance().catch((error) => expect(error.code).toMatch(/store_unavailable|overloaded/));
}

function actionsOn({ stores, instances, sale, model, send }) {
  const unitsOf = (pick) => ({ [pick(ITEMS)]: pick([1, 1, 2]), ...pick([{}, {}, { [pick(ITEMS)]: 1 }]) });
  const current = async ({ shopperId }) => (await send((sale) => sale.current(shopperId))).body;
  const orders = [];

  // A shopper does one thing at a time, so that the model knows which entry a DELETE is for.
  const busy = new Set();
  const withEntry = (act) => async (pick, step) => {
    const entry = pick([...model.entries.values()]);
    if (entry === undefined || busy.has(entry.shopperId)) return;
    busy.add(entry.shopperId);
    await act(await current(entry), pick, step);
    busy.delete(entry.shopperId);
  };
  const withOffer = (act) => async (pick, step) => {
    const offers = await stores.sql(`select id from breakwater.reservations where state = 'held' order by created_at`);
    if (offers.length > 0) await act(pick(offers), pick, step);
  };

  async function enter(shopper: string, units) {
    const sentAt = Date.now();
    const reply = await send((sale) => sale.enter(shopper, units));
    expect(outcomeOf(reply)).toMatch(/^20[01]$/);
    model.entered(reply.body, sentAt);
    return reply.body;
  }
  async function pay(hold) {
    model.asked(hold.id, Date.now());
    const reply = await send((sale) => sale.confirm(hold));
    if (reply.status === 200) orders.push(reply.body);
    else expect(outcomeOf(reply)).toBe('409 hold_lost');
  }

  return {
    async enter(pick, step) {
      const units = unitsOf(pick);
      await times(pick([1, 1, 4]), (n) => enter(`fan-${step}-${n}`, units));
    },
    /** The same entry if it is live, and otherwise a new one at the back. */
    repeat: withEntry(async (entry) => {
      const again = await enter(entry.shopperId, { d: 1 });
      if (entry.state === 'bought') expect(again.id).toBe(entry.id);
      if (entry.state === 'left') expect(again.id).not.toBe(entry.id);
    }),
    leave: withEntry(async (entry) => {
      if (entry.state === 'waiting') model.leaving(model.entries.get(entry.id));
      expect(outcomeOf(await send((sale) => sale.leave(entry.shopperId)))).toMatch(/^(204|409 already_paid)$/);
    }),
    poll: withEntry(async (entry) => {
      const { body } = await send((sale) => sale.poll(entry));
      if (body.state === 'called') expect((await current(entry)).state, 'an entry that was called').not.toBe('waiting');
    }),
    pay: withOffer(pay),
    lapse: withOffer((hold) => runOut(stores, hold)),
    payLate: withOffer((hold) => runOut(stores, hold).then(() => pay(hold))),
    async refund(_pick, step) {
      const order = orders.pop();
      if (order) await send((sale) => sale.refund(order, { [order.lines[0].itemId]: 1 }, true, `refund-${step}`));
    },
    async reserve(pick, step) {
      const [sentAt, units] = [Date.now(), unitsOf(pick)];
      const reply = await send((sale) => sale.reserve(`bot-${step}`, units, `key-${step}`));
      if (reply.status === 201) model.asked(reply.body.id, sentAt);
      else expect(reply.status).toBe(409);
    },
    async adjust(pick, step) {
      const [itemId, delta] = [pick(ITEMS), pick([3, 1, 1, -1])];
      await send((sale) => sale.adjust(itemId, delta, `stock-${step}`));
    },
    advance: (pick) => advanceOn(sale.on(pick(instances))),
    async pause() {
      await send((sale) => sale.control('pause'));
      await sleep(100);
      await send((sale) => sale.control('resume'));
    },
    audit: async () => expect((await send((sale) => sale.report('/audit'))).body.problems).toEqual([]),
  };
}

async function checkTheEnd({ stores, start, sale: opened, model }, commitment: string) {
  stores.faults.redis.heal();
  stores.faults.postgres.heal();
  const sale = opened.on(start());
  await sale.control('resume');
  // Polls alone must use up every unit that someone waits for.
  await eventually(async () => (await sale.status()).body.queue.progress.due === false);
  await eventually(() => sale.advance().then(async () => (await sale.report()).body.queue.progress.due === false));

  async function readAll(path: string) {
    const items = [];
    for (let cursor = ''; cursor !== null; ) {
      const { body } = await sale.report(`${path}?limit=100&cursor=${cursor}`);
      items.push(...body.items);
      cursor = body.nextCursor;
    }
    return items;
  }
  const draw = await sale.draw();
  expect(sha256(draw.secret)).toBe(commitment);
  const { offers, passedOver } = model.check(orderOf(draw), await readAll('/entries'), await readAll('/ledger'));
  expect([draw.entries > 30, offers > 30, passedOver > 30], 'the run did enough to mean something').toEqual([
    true,
    true,
    true,
  ]);
  await sale.counts();
}
