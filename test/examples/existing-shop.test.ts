import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { afterAll, afterEach, expect, test } from 'vitest';
import { bundle } from '../../cli/build/bundle.ts';
import { createClient } from '../../shared/client/client.ts';
import { migrate } from '../../shared/schema/migrate.ts';
import { connectStores } from '../../shared/stores.ts';
import { inMs, runOut } from '../sales/sale-kit.ts';
import { eventually } from '../support/eventually.ts';
import { EXPORT_SOURCES } from '../support/export-sources.ts';
import { startFleet } from '../support/fleet.ts';
import { scratchDir, secret } from '../support/scratch.ts';
import { PATIENT, startStores } from '../support/stores.ts';
import { LOOPBACK_WEBHOOKS } from '../webhooks/receiver.ts';

const EXAMPLE = 'examples/existing-shop';
const read = (file: string) => readFileSync(join(EXAMPLE, file), 'utf8');

const [stores, dir] = [await startStores({ migrated: false }), scratchDir()];
stores.onStop(dir.remove);
afterAll(stores.stop);

async function createRole() {
  const [username, password] = [`role_${secret()}`, secret()];
  await stores.sql(`create role ${username} login password '${password}'`);
  return { name: username, on: (url: string) => Object.assign(new URL(url), { username, password }).href };
}

// The shop and Breakwater each have a role, and neither is a superuser.
const [shopRole, appRole] = [await createRole(), await createRole()];
await stores.sql(`grant create on schema public to ${shopRole.name};
  grant create on database ${new URL(stores.directDatabaseUrl).pathname.slice(1)} to ${appRole.name}`);
const DATABASE_URL = appRole.on(stores.env.DATABASE_URL);
const env = { ...stores.env, ...PATIENT, ...LOOPBACK_WEBHOOKS, DATABASE_URL, STAFF_KEY: secret() };
const { database } = connectStores(env);
await migrate(database).finally(() => database.close());

const shop = new pg.Client(shopRole.on(stores.directDatabaseUrl));
await shop.connect();
afterAll(() => shop.end());
await shop.query(read('shop.sql') + read('glue.sql'));
await shop.query(/`(grant .*)`/.exec(read('README.md'))[1].replace('worker_role', appRole.name));

const worker = join(dir.path, 'worker.js');
await bundle('workers', { entryPoints: [join(EXAMPLE, 'glue.ts')], alias: EXPORT_SOURCES, outfile: worker });
const fleet = await startFleet({ runtime: 'workers', env, bundle: worker });
stores.onStop(fleet.stop);

// As the README has it: make the webhook, and deploy again with its secret.
const events = JSON.parse(/"events": (\[.*\])/.exec(read('README.md'))[1]);
const webhook = await fleet.admin.put('/v1/admin/webhooks/shop', { url: `${fleet.url}/hooks/breakwater`, events });
env.WEBHOOK_SECRET = webhook.body.secret;
await fleet.instances[0].restart();

const server = createClient({ url: fleet.url, credential: env.BREAKWATER_SERVER_KEY, timeoutMs: 60_000 });
const staff = fleet.withToken(env.STAFF_KEY);
const faults = stores.faults.postgres;
afterEach(() => faults.heal());

/** A product of which the shop has 20, and the drop that is to borrow 10 of them. */
async function newDrop(id: string) {
  await shop.query('insert into products values ($1, $1, 20)', [id]);
  const item = { sku: id, title: id, price: 900 };
  const terms = { item, units: 10, currency: 'USD', startsAt: inMs(-1000), endsAt: inMs(3_600_000) };
  return {
    id,
    open: async (changes = {}) => (await staff.put(`/drops/${id}`, { ...terms, ...changes })).status,
    end: () => fleet.admin.post(`/v1/admin/sales/${id}/end`),
    queueFor: async (shopper: string) =>
      (await server.forShopper(shopper).queue.join(id, [{ itemId: 'item', quantity: 1 }])).value.reservation,
    stock: async () => ({
      shop: (await shop.query('select stock from products where sku = $1', [id])).rows[0].stock,
      sale: (await fleet.admin.get(`/v1/admin/sales/${id}`)).body.stock,
    }),
  };
}

const messages = async () => (await fleet.admin.get('/v1/admin/webhooks/shop/messages?limit=100')).body.items;

/** Waits for every message, with the scheduled function running as it would. */
const delivered = () =>
  eventually(
    async () => {
      await fleet.admin.post('/v1/admin/jobs/run');
      return (await messages()).every(({ state }) => state === 'delivered');
    },
    { everyMs: 200 },
  );

async function deliverAllAgain() {
  const replay = ({ id }) => fleet.admin.post('/v1/admin/webhooks/shop/replay', { messageId: id });
  for (const { body } of await Promise.all((await messages()).map(replay))) expect(body.replayed).toBe(1);
  await delivered();
}

test('the glue has under 60 lines that are not blank', () => {
  const lines = globSync('glue.*', { cwd: EXAMPLE }).flatMap((file) => read(file).match(/.+/g));
  expect(lines.length).toBeLessThan(60);
});

test("a crowd runs the search once, and it follows writes under the shop's own role", async () => {
  await expect(shop.query('select from breakwater.outbox')).rejects.toThrow(/permission denied/);
  const search = (query = 'q=red') => fleet.public.get(`/search?${query}`);
  const shows = (...names) =>
    eventually(async () => expect((await search()).body.map(({ name }) => name)).toEqual(names));
  await search('q=first');

  const { statements } = await stores.meter();
  await Promise.all(Array.from({ length: 30 }, (_, n) => search(`q=red&visit=${n}`)));
  expect(statements.filter((text) => text.includes('from products'))).toHaveLength(1);
  expect((await search()).headers.get('Cache-Status')).toContain('hit');

  await shop.query(`insert into products values ('pan', 'Red pan', 1)`);
  await shows('Red kettle', 'Red mug', 'Red pan');
  await shop.query(`update products set name = 'Blue mug' where sku = 'mug'`);
  await shows('Red kettle', 'Red pan');
  await shop.query(`delete from products where sku = 'kettle'`);
  await shows('Red pan');
});

test('a drop that is refused moves no stock, and one that is opened many times at once moves it once', async () => {
  const drop = await newDrop('refused');
  expect((await fleet.public.put('/drops/refused', {})).status).toBe(401);
  expect([await drop.open({ currency: '?' }), await drop.open({ units: 21 })]).toEqual([400, 409]);
  expect(await drop.stock()).toEqual({ shop: 20, sale: 0 });

  expect(await Promise.all([1, 2, 3, 4].map(() => drop.open()))).toEqual([204, 204, 204, 204]);
  await drop.open({ units: 3 });
  expect(await drop.stock()).toEqual({ shop: 10, sale: 10 });
});

test.each([
  ['sale-made', 'save_sale'],
  ['shop-debited', 'insert into drops'],
  ['sale-stocked', '"adjust"'],
])('opening is safe to repeat after a lost reply: %s', async (id, statement) => {
  const drop = await newDrop(id);
  const lost = faults.holdReply(statement);
  lost.drop();
  await drop.open();
  await lost.reached;
  expect([await drop.open(), await drop.stock()]).toEqual([204, { shop: 10, sale: 10 }]);
});

test('units that were lent but never reached the sale come back once, also if a retry comes after the end', async () => {
  const drop = await newDrop('late');
  faults.dropReplies(1, 'insert into drops');
  expect([await drop.open(), await drop.stock()]).toEqual([503, { shop: 10, sale: 0 }]);
  await drop.end();
  await delivered();
  expect(await drop.stock()).toEqual({ shop: 20, sale: 0 });
  expect([await drop.open(), await drop.stock()]).toEqual([204, { shop: 20, sale: 0 }]);
});

test('each unit is sold or returned once, with holds open at the end, lost replies and repeated messages', async () => {
  const drop = await newDrop('whole');
  const settlesAt = async (stock) => {
    await delivered();
    expect(await drop.stock()).toEqual(stock);
  };
  const confirm = async (hold) => (await server.reservations.confirm(hold.id, hold.id)).value;
  const pay = async (hold) => (await server.orders.paid((await confirm(hold)).id)).value;
  await drop.open();
  const [early, unpaid, late, leaver, noShow, quitter] = await Promise.all([...'abcdef'].map(drop.queueFor));

  faults.dropReplies(1, 'insert into orders');
  const paid = [await pay(early)];
  await confirm(unpaid);
  await server.reservations.cancel(quitter.id);
  await settlesAt({ shop: 10, sale: 10 });

  // The handler fails between the cut and the credit, and on its retry after the credit.
  const credit = faults.holdRequest('update drops');
  faults.dropReplies(1, 'update drops');
  await drop.end();
  await credit.reached;
  expect(await drop.stock()).toEqual({ shop: 10, sale: 5 });
  credit.drop();
  await settlesAt({ shop: 15, sale: 5 });

  paid.push(await pay(late));
  await server.reservations.cancel(leaver.id);
  await settlesAt({ shop: 16, sale: 4 });
  await runOut(stores, noShow);
  await settlesAt({ shop: 17, sale: 3 });
  expect((await server.reservations.confirm(noShow.id, 'too-late')).code).toBe('hold_lost');
  await server.orders.refund(paid[0].id, { lines: [{ itemId: 'item', quantity: 1 }], restock: true });
  await settlesAt({ shop: 18, sale: 2 });

  await fleet.admin.post('/v1/admin/webhooks/shop/test');
  await deliverAllAgain();
  expect([await drop.open(), await drop.stock()]).toEqual([204, { shop: 18, sale: 2 }]);
  expect((await shop.query('select id, customer, total::integer, lines from orders order by customer')).rows).toEqual(
    paid.map(({ id, shopperId, lines }) => ({ id, customer: shopperId, total: 900, lines })),
  );
  expect((await fleet.admin.get('/v1/admin/sales/whole/audit')).body.ok).toBe(true);
  await eventually(async () => expect((await fleet.public.get('/search?q=whole')).body).toMatchObject([{ stock: 18 }]));
});

test('a credit that is overtaken by a later one takes nothing back', async () => {
  const drop = await newDrop('overtaken');
  await drop.open();
  const hold = await drop.queueFor('ann');
  const slow = faults.holdRequest('update drops');
  await drop.end();
  await slow.reached;
  await server.reservations.cancel(hold.id);
  await eventually(async () => {
    await fleet.runScheduled();
    return (await drop.stock()).shop === 20;
  });
  slow.release();
  await delivered();
  expect(await drop.stock()).toEqual({ shop: 20, sale: 0 });
});

test('a sale that is no drop keeps its stock, and an unsigned message does nothing', async () => {
  const items = [{ id: 'item', title: 'Ticket', price: 100, initialStock: 7 }];
  await fleet.admin.put('/v1/admin/sales/other', { currency: 'USD', startsAt: inMs(-2), endsAt: inMs(-1), items });
  await delivered();
  expect((await fleet.admin.get('/v1/admin/sales/other')).body.stock).toBe(7);

  const data = { id: 'unsigned', shopperId: 'ann', total: 1, lines: [] };
  expect((await fleet.public.post('/hooks/breakwater', { type: 'order.paid', data })).status).not.toBe(204);
  expect((await shop.query(`select from orders where id = 'unsigned'`)).rows).toEqual([]);
});
