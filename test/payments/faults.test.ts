import { setTimeout as sleep } from 'node:timers/promises';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { linesOf, openSale, runOut, startShop, times } from '../sales/sale-kit.ts';
import { eventually } from '../support/eventually.ts';
import { allRuntimes, startFleet } from '../support/fleet.ts';
import { LOOPBACK_WEBHOOKS, startReceiver, verify } from '../webhooks/receiver.ts';
import { EVENTS_PATH, sessionIdOf } from './payment-kit.ts';
import { startRiggedStripe } from './rigged-stripe.ts';

// The seed fixes what each shopper does and the sequence of faults; the machine decides how they interleave.
const SEEDS = (process.env.PAYMENT_SEEDS ?? '1').split(',').map(Number);
const SHOPPERS = 300;
const AT_ONCE = 60;
const KILLS = 6;
// Four times Stripe's own limits, or waiting for turns would take most of the run.
const LIMITS = { endpoint: 100, account: 400 };

const HABITS = {
  pay: 8,
  payThenRefund: 5,
  payLate: 3,
  payTwice: 2,
  payAfterCancel: 1,
  payWithBadCard: 1,
  leave: 1,
  payThenDashboard: 2,
  payThenRefundBothWays: 2,
  payThenDispute: 2,
};
const MISHAPS = { none: 40, lose_reply: 4, error_after: 1, error_before: 1, error_later: 2, unavailable: 1 };
const DELIVERIES = { once: 4, twice: 2, late: 2, never: 2 };

test.each(SEEDS)(
  "Stripe's money equals the paid orders, and the warehouse hears of each (PAYMENT_SEEDS=%i)",
  async (seed) => {
    await using stack = new AsyncDisposableStack();
    const run = await startRun(stack, seed);
    const rolls = await fc.sample(fc.noBias(fc.nat()), { seed, numRuns: SHOPPERS });
    const waiting = rolls.map((roll, number) => ({ number, roll, habit: choose(HABITS, roll) }));
    await times(AT_ONCE, async () => {
      for (let shopper = waiting.shift(); shopper; shopper = waiting.shift()) await shop(run, shopper);
    });
    await run.calmDown();
    await checkTheEnd(run);
  },
  400_000,
);

function choose(weights: Record<string, number>, roll: number) {
  const names = Object.entries(weights).flatMap(([name, weight]) => Array(weight).fill(name));
  return names[roll % names.length];
}

/** Instances of each runtime, with faults between them and Stripe, PostgreSQL and the warehouse. */
async function startRun(stack, seed: number) {
  const stores = stack.use(await startShop());
  const stripe = await startRiggedStripe();
  stack.defer(stripe.stop);
  stripe.gateway.limits = LIMITS;
  stripe.account.settings.managedPayments = true;
  const pace = { STRIPE_CALLS_PER_SECOND: String(3 * LIMITS.endpoint), BREAKWATER_BREAKER_OPEN_MS: '50' };
  const env = { ...stores.env, ...stripe.env, ...LOOPBACK_WEBHOOKS, ...pace };
  // A Lambda serves one request at a time, so it takes several to do a third of the work.
  const start = (runtime) => startFleet({ runtime, env, instances: runtime === 'lambda' ? 4 : 1 });
  const fleets = await Promise.all(allRuntimes.map(async (runtime) => stack.use(await start(runtime))));
  const instances = fleets.map((fleet) => fleet.instances[0]);
  const rolls = await fc.sample(fc.noBias(fc.nat()), { seed: seed + 1000, numRuns: 10_000 });
  let turn = 0;
  const roll = () => rolls[turn++ % rolls.length];
  const pick = (list) => list[roll() % list.length];
  const anyInstance = () => pick(pick(fleets).instances);
  const tally = {};
  const count = (name: string) => Object.assign(tally, { [name]: (tally[name] ?? 0) + 1 });

  const shipped = new Map();
  const warehouse = stack.use(
    await startReceiver((request) => {
      if (roll() % 3 === 0) return count('refusedMessages') && 500;
      const { id } = verify(secret, request).data;
      shipped.set(id, new Set([...(shipped.get(id) ?? []), request.id]));
      return 204;
    }),
  );
  const { secret } = (
    await instances[0].admin.put('/v1/admin/webhooks/w', { url: warehouse.url, events: ['order.paid'] })
  ).body;
  const sale = await openSale(instances[0], { stock: { a: 1000, b: 60 }, price: 1999, limitPerShopper: 3 });

  // An instance is killed just as Stripe takes money or gives it back.
  let restarting;
  stripe.gateway.mishap = async ({ endpoint }) => {
    if (/capture|POST \/v1\/refunds/.test(endpoint) && !restarting && (tally.kills ?? 0) < KILLS && roll() % 12 === 0) {
      const victim = instances[count('kills').kills % instances.length];
      restarting = victim.restart().then(() => {
        restarting = undefined;
      });
      await sleep(50);
    }
    if (roll() % 40 === 0) stores.faults.postgres.dropReplies(1, /change_sales|mark_order_paid|record_payment/);
    const mishap = choose(MISHAPS, roll());
    return mishap === 'none' ? undefined : count(mishap) && mishap;
  };

  const deliver = (event) => stripe.events.send(event, anyInstance().url + EVENTS_PATH);
  const late = [];
  stripe.events.sendsAtOnce = false;
  stripe.events.types = [
    'checkout.session.completed',
    'payment_intent.canceled',
    'refund.created',
    'refund.updated',
    'refund.failed',
    'charge.dispute.created',
    'charge.dispute.closed',
  ];

  const runJobs = () =>
    anyInstance()
      .runScheduled()
      .catch(() => {});
  const carryOutLate = () => stripe.gateway.putOff.splice(0).map((work) => work());
  let isCalm = false;
  stack.defer(() => {
    isCalm = true;
  });
  const cron = (async () => {
    while (!isCalm)
      await runJobs()
        .then(() => sleep(3000))
        .then(carryOutLate);
  })();

  return {
    stores,
    stripe,
    sale,
    shipped,
    tally,
    /** Does as the API asks: repeats a call, on any instance, until it has an answer. */
    async send(call) {
      for (; ; await sleep(200)) {
        const instance = anyInstance();
        const reply = await call(sale.on(instance), instance).catch(() => undefined);
        expect(reply?.status, reply?.text).not.toBe(500);
        if (reply && reply.status !== 503 && reply.status !== 429) return reply;
      }
    },
    async deliverEvents() {
      const sending = stripe.events.held.splice(0).map((event) => {
        const delivery = choose(DELIVERIES, roll());
        count(delivery);
        if (delivery === 'late') late.push(event);
        return times({ once: 1, twice: 2 }[delivery] ?? 0, () => deliver(event));
      });
      await Promise.all([...sending, late.length > 10 && deliver(...late.splice(roll() % late.length, 1))]);
    },
    /** Nobody helps from here on: only the scheduled function runs, and time passes. */
    async calmDown() {
      isCalm = true;
      stripe.gateway.mishap = () => undefined;
      stores.faults.postgres.heal();
      await Promise.all([cron, restarting]);
      carryOutLate();
      await eventually(
        async () => {
          await stores.sql(TIME_PASSES);
          const { body } = await instances[0].admin.post('/v1/admin/jobs/run');
          expect(body.jobs.reconcilePayments.ok).toBe(true);
          expect(await stores.sql(WORK_LEFT)).toEqual([]);
        },
        { timeoutMs: 180_000 },
      );
    },
  };
}

const TIME_PASSES = `
  update breakwater.reservations set expires_at = now() where state = 'held';
  update breakwater.refunds set key_changed_at = null;
  update breakwater.webhook_messages set next_attempt_at = now() where state = 'pending'`;

const WORK_LEFT = `
  select 'checkout' as kind from breakwater.checkouts
  union all select 'refund' from breakwater.refunds where state = 'pending'
  union all select 'check' from breakwater.stripe_checks where due_at is not null and doubted_at > read_at
  union all select 'message' from breakwater.webhook_messages where state = 'pending'`;

async function shop({ stores, stripe: { account }, send, deliverEvents }, { number, roll, habit }) {
  const name = `shopper-${number}`;
  const units = [{ a: 2 }, { a: 1, b: 1 }, { a: 3 }][(roll >> 8) % 3];
  const { status, body: hold } = await send((sale) => sale.reserve(name, units, 'first'));
  if (status !== 201) return;
  const options = (roll >> 12) % 2 ? { shipping: 495, automaticTax: true } : {};
  const openPage = async () => {
    const reply = await send((_sale, api) => api.server.post(`/v1/reservations/${hold.id}/checkout`, options));
    expect(reply.status, reply.text).toBe(200);
    return sessionIdOf(reply.body.url);
  };
  const pay = (id: string) => (account.session(id).status === 'open' ? account.pay(id) : undefined);

  const page = await openPage();
  if (habit === 'leave') return;
  if (habit === 'payLate') await runOut(stores, hold);
  if (habit === 'payLate' && (roll >> 16) % 2) await send((sale) => sale.reserve(name, { a: 3 }, 'second'));
  if (habit === 'payTwice') {
    // As when a page is thought to have ended, and so a second one is made.
    await stores.sql('update breakwater.checkouts set session_expires_at = now() where reservation_id = $1', [hold.id]);
    pay(await openPage());
  }
  const intent = pay(page);
  if (habit === 'payAfterCancel') await send((sale) => sale.cancel(hold));
  if (habit === 'payWithBadCard') account.uncapturable.add(intent.id);
  const delivering = deliverEvents();

  // Some refunds race the capture.
  for (let look = 0; habit === 'payThenRefund' && look < 20; look++, await sleep(30)) {
    const { orderId } = (await send((_sale, api) => api.server.get(`/v1/reservations/${hold.id}`))).body;
    if (orderId === null) continue;
    const refund = {
      lines: linesOf((roll >> 16) % 3 ? { a: 1 } : units),
      restock: true,
      shipping: options.shipping && 200,
    };
    const ask = (_sale, api) =>
      api.server.post(`/v1/orders/${orderId}/refunds`, refund, { 'Idempotency-Key': 'refund' });
    await times(2, () => send(ask));
    break;
  }
  await delivering;

  if (intent?.status !== 'succeeded') return;
  const inDashboard = (amount?: number) => account.createRefund({ payment_intent: intent.id, amount, metadata: {} });
  async function refundOne() {
    const { orderId } = (await send((_sale, api) => api.server.get(`/v1/reservations/${hold.id}`))).body;
    const refund = { lines: linesOf({ a: 1 }), restock: false };
    await send((_sale, api) => api.server.post(`/v1/orders/${orderId}/refunds`, refund, { 'Idempotency-Key': 'one' }));
  }
  if (habit === 'payThenDashboard') inDashboard((roll >> 16) % 2 ? 500 : undefined);
  if (habit === 'payThenRefundBothWays') {
    const racing = sleep((roll >> 16) % 200).then(() => inDashboard(account.keptOf(intent.id) - 500));
    await Promise.all([racing, refundOne()]);
  }
  if (habit === 'payThenDispute') {
    const { id } = account.openDispute(intent.id);
    await refundOne();
    if ((roll >> 16) % 3) account.closeDispute(id, (roll >> 16) % 3 === 1 ? 'won' : 'lost');
  }
}

async function checkTheEnd({ stores, stripe: { account }, sale, shipped, tally }) {
  const orders = (await stores.sql('select document from breakwater.order_documents')).map(({ document }) => document);
  const paid = orders.filter(({ paymentState }) => paymentState === 'paid');
  const intents = Object.values(account.records.intents);

  const kept = intents.map(({ id }) => [id, account.keptOf(id)]).filter(([, amount]) => amount !== 0);
  const refunds = await stores.sql(
    'select order_id, provider_ref, amount_to_repay::int, state from breakwater.refunds',
  );
  // The bank has taken what a disputed refund would have paid.
  const withheld = (id: string) =>
    refunds.find(({ order_id, state }) => order_id === id && state === 'disputed')?.amount_to_repay ?? 0;
  const worth = paid.map(({ id, paymentRef, total, refundedTotal }) => [
    paymentRef,
    total - refundedTotal + withheld(id),
  ]);
  expect(Object.fromEntries(kept)).toEqual(Object.fromEntries(worth));
  expect(intents.filter(({ status }) => status === 'requires_capture')).toEqual([]);
  expect(orders.filter(({ paymentState }) => paymentState === 'authorized')).toEqual([]);

  const ofOrders = orders.flatMap(({ paymentRef }) => account.refundsOf(paymentRef));
  const recorded = refunds
    .filter(({ provider_ref }) => provider_ref)
    .map((row) => [row.provider_ref, row.amount_to_repay]);
  expect(Object.fromEntries(recorded)).toEqual(Object.fromEntries(ofOrders.map(({ id, amount }) => [id, amount])));
  const sentFor = ofOrders.flatMap(({ metadata }) => metadata.breakwater_refund ?? []);
  expect(sentFor).toEqual([...new Set(sentFor)]);
  expect(orders.filter(({ amountOwed }) => amountOwed > 0)).toEqual([]);
  expect(orders.map(({ dispute }) => dispute?.status)).toEqual(
    orders.map(({ paymentRef }) => account.disputesOf(paymentRef)[0]?.status),
  );
  const untold = `select id from breakwater.reservations where state <> 'confirmed' and payment_state <> 'voided'`;
  expect(await stores.sql(untold)).toEqual([]);

  expect(paid.filter(({ id }) => shipped.get(id)?.size !== 1)).toEqual([]);
  expect(orders.filter(({ id, capturedTotal }) => shipped.has(id) && capturedTotal === 0)).toEqual([]);
  await sale.counts();

  // The run has met everything that it set out to.
  const met = await stores.sql(`
    select outcome as kind from breakwater.payment_attempts
    union select reason from breakwater.refunds union select payment_state from breakwater.orders union select state from breakwater.refunds`);
  const kinds = [
    'hold_lost',
    'already_paid',
    'paid',
    'voided',
    'refunded',
    'uncaptured',
    'succeeded',
    'disputed',
    'Refunded at Stripe.',
  ];
  expect(met.map(({ kind }) => kind)).toEqual(expect.arrayContaining(kinds));
  expect(Object.keys(tally)).toEqual(
    expect.arrayContaining(['kills', 'lose_reply', 'error_later', 'never', 'late', 'refusedMessages']),
  );
  expect(paid.length).toBeGreaterThan(SHOPPERS / 3);
}
