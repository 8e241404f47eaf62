// What 0.1.0 did not have: queues, Stripe, webhooks and named keys, each caught in the middle of its work.
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { Webhook } from 'standardwebhooks';
import { afterAll, describe, expect, test } from 'vitest';
import { migrate } from '../../shared/schema/migrate.ts';
import { startRiggedStripe } from '../payments/rigged-stripe.ts';
import { sha256 } from '../queue/queue-kit.ts';
import { linesOf, outcomeOf } from '../sales/sale-kit.ts';
import { eventually } from '../support/eventually.ts';
import { scratchDir } from '../support/scratch.ts';
import { LOOPBACK_WEBHOOKS, startReceiver } from '../webhooks/receiver.ts';
import { fileOf, RELEASES, restoreRelease, upgradedInstance } from './stored-release.ts';

const lines = linesOf({ small: 1 });

describe.each(RELEASES.filter((version) => version !== '0.1.0'))('after an upgrade from %s', async (version) => {
  const [stores, dir, receiver] = [await restoreRelease(version), scratchDir(), await startReceiver()];
  const { shop } = stores;
  const file = join(dir.path, 'stripe.json');
  copyFileSync(fileOf(version, 'stripe.json'), file);
  const stripe = await startRiggedStripe({ file, now: stores.now });
  stripe.events.sendsAtOnce = false;
  // The port in the dump may be another program's by now. And what is old gets pruned, so the messages are made new.
  await stores.sql('update breakwater.webhooks set url = $1', [receiver.url]);
  await stores.sql(`
    update breakwater.webhook_messages set created_at = now(), next_attempt_at = now();
    update breakwater.checkouts set due_at = now();
    update breakwater.refunds set due_at = now() where due_at is not null`);
  const app = upgradedInstance(stores, { ...stripe.env, ...LOOPBACK_WEBHOOKS, STRIPE_CALLS_PER_SECOND: '1000' });
  await migrate(app.services.database);
  afterAll(async () => {
    await app.settled();
    stripe.stop();
    await Promise.all([stores.stop(), receiver[Symbol.asyncDispose]()]);
    dir.remove();
  });

  const entryOf = async (sale: string, shopper: string) =>
    (await app.shopper(shopper).get(`/v1/sales/${sale}/entries/current`)).body;
  const statesOf = async (sale: string, shoppers: string[]) =>
    (await Promise.all(shoppers.map((shopper) => entryOf(sale, shopper)))).map(({ state }) => state).sort();
  const orderOf = async (id: string) => (await app.server.get(`/v1/orders/${id}`)).body;
  const expectCleanAudit = async (sale: string) =>
    expect((await app.admin.get(`/v1/admin/sales/${sale}/audit`)).body).toMatchObject({ ok: true, problems: [] });
  const afterJobs = (check) => eventually(() => app.runScheduled().then(check), { timeoutMs: 30_000, everyMs: 200 });

  test('a named key keeps its role, and a revoked one stays revoked', async () => {
    const viewer = app.withToken(shop.keys.live);
    expect((await viewer.get('/v1/admin/sales')).status).toBe(200);
    expect((await viewer.post('/v1/admin/sales/drop/pause')).status).toBe(403);
    expect((await app.withToken(shop.keys.revoked).get('/v1/admin/sales')).status).toBe(401);
  });

  test('tickets still find their places, and a raffle still knows its list and the identities used', async () => {
    const poll = (sale: string, ticket: string) => app.public.get(`/v1/sales/${sale}/queue?ticket=${ticket}`);
    expect((await poll('drawn', shop.tickets.drawn[shop.drawn.offered])).body.state).toBe('called');
    expect((await poll('drawn', shop.tickets.drawn.late)).body.state).toBe('waiting');
    expect((await poll('raffle', shop.tickets.raffle.ada)).status).toBe(200);
    const enter = (shopper: string, identity: string) =>
      app.shopper(shopper).post('/v1/sales/raffle/entries', { lines, identity });
    expect(outcomeOf(await enter('zed', 'card-zed'))).toBe('403 not_eligible');
    expect(outcomeOf(await enter('jo', 'card-ada'))).toBe('409 identity_used');
  });

  test('a raffle is drawn among the entries that it had, with the secret that it had committed to', async () => {
    await app.admin.request('PATCH', '/v1/admin/sales/raffle', { startsAt: '2026-12-01T00:00:00Z' });
    await afterJobs(async () =>
      expect(await statesOf('raffle', ['ada', 'gil', 'hal', 'ivy'])).toEqual(['left', 'offered', 'offered', 'waiting']),
    );
    const { body: draw } = await app.server.get('/v1/sales/raffle/draw', { 'Cache-Control': 'no-cache' });
    expect([sha256(draw.secret), draw.items.length]).toEqual([shop.commitment, 3]);
    await expectCleanAudit('raffle');
  });

  test('an offer that is let go passes to a drawn entry, ahead of a late one', async () => {
    const { reservation } = await entryOf('drawn', shop.drawn.offered);
    await app.server.post(`/v1/reservations/${reservation.id}/cancel`);
    await afterJobs(async () => expect(await statesOf('drawn', shop.drawn.waiting)).toEqual(['offered', 'waiting']));
    expect((await entryOf('drawn', 'late')).state).toBe('waiting');
    await expectCleanAudit('drawn');
  });

  test('an open payment page is still the one, and payments that nobody reported become orders', async () => {
    const { open, unsettled } = shop.checkouts;
    expect((await app.server.post(`/v1/reservations/${open.hold}/checkout`)).body.url).toBe(open.url);
    stripe.account.pay(open.session);
    await stores.sql('update breakwater.checkouts set due_at = now()');
    for (const { hold } of [open, unsettled]) {
      await afterJobs(async () => {
        const order = await orderOf((await app.server.get(`/v1/reservations/${hold}`)).body.orderId);
        expect([order.paymentState, stripe.account.keptOf(order.paymentRef)]).toEqual(['paid', 26_700]);
      });
    }
  });

  test('a pending refund is followed to its end', async () => {
    const { paymentRef } = await orderOf(shop.paid.pending);
    stripe.account.endRefund(stripe.account.refundsOf(paymentRef)[0].id, 'succeeded');
    await stores.sql('update breakwater.stripe_checks set due_at = now() where due_at is not null');
    await afterJobs(async () => {
      const { refunds } = (await app.admin.get(`/v1/admin/payments?q=${shop.paid.pending}`)).body;
      expect(refunds).toMatchObject([{ state: 'succeeded', amount: 8900 }]);
    });
    expect(stripe.account.keptOf(paymentRef)).toBe(17_800);
  });

  test.each([
    ['whole', 3],
    ['refunded', 2],
    ['outside', 3],
  ])('refunding the rest of the order "%s" repays what is left, and no more', async (name, units) => {
    const id = shop.paid[name];
    const rest = { lines: linesOf({ small: units }), restock: true };
    const reply = await app.server.post(`/v1/orders/${id}/refunds`, rest, { 'idempotency-key': `rest-${name}` });
    expect(reply.body.state, reply.text).toBe('succeeded');
    expect(stripe.account.keptOf((await orderOf(id)).paymentRef)).toBe(0);
    await expectCleanAudit('stripe');
  });

  test('messages that waited are delivered, signed with the same secret', async () => {
    const { items } = stores.replies.find(({ path }) => path.endsWith('/paused/messages')).body;
    expect(items).not.toEqual([]);
    await app.admin.put('/v1/admin/webhooks/paused', { url: `${receiver.url}/paused`, enabled: true });
    const received = () => receiver.requests.filter(({ url }) => url.endsWith('/paused'));
    await afterJobs(() => items.every(({ id }) => received().some((request) => request.id.endsWith(id))));
    // They bear the day of the dump, which a receiver's own check would refuse as too old.
    const signer = new Webhook(shop.webhookSecrets.current);
    for (const { id, headers, body } of received()) {
      const sentAt = new Date(1000 * headers['webhook-timestamp']);
      expect(headers['webhook-signature'].split(' ')).toContain(signer.sign(id, sentAt, body));
    }
  });
});
