import { expect, test } from 'vitest';
import { createInstance } from '../support/instance.ts';
import { linesOf, openSale, startShop } from './sale-kit.ts';

const ROWS_READ = `
  select sum(pg_stat_get_xact_tuples_returned(oid))::integer as count
  from pg_class where relnamespace = 'breakwater'::regnamespace`;

const PAGES = `
  select breakwater.ledger_of_sale($1, 0, 5), breakwater.orders_of_sale($1, null, 0, 5), breakwater.orders_of_sale($1, $2, 0, 5),
    breakwater.orders_of_shopper($2, null, 5), breakwater.reservations_of_shopper($2, null, 5), breakwater.read_order_events(0, 5)`;

// A connection keeps its plans until the tables are next analysed, which is long after a drop has filled them.
test('plans made while the tables were empty still read a few rows for each request once they are full', async () => {
  // On the shared server, another test's open transaction would keep dead index entries in every scan.
  await using stores = await startShop({ ownPostgres: { autovacuum: 'off', fsync: 'off' } });
  const sale = await openSale(createInstance(stores), { stock: { a: 10_000 } });
  await stores.sql('analyze');
  const client = await stores.pool.connect();
  const run = async (text: string, values?) => (await client.query(text, values)).rows[0];
  const change = async (changes) =>
    (await run('select breakwater.change_sales($1, null) as results', [JSON.stringify(changes)])).results;
  let shoppers = 0;

  async function buy(count: number) {
    const request = () => ({
      shopperId: `s${shoppers++}`,
      key: 'key',
      lines: linesOf({ a: 1 }),
    });
    const requests = JSON.stringify(Array.from({ length: count }, request));
    const { verdict } = await run(`select breakwater.reserve($1, $2) as verdict`, [sale.id, requests]);
    const [cancelled, extended, ...paid] = verdict.decisions.map(({ reservation }) => reservation.id);
    const [{ order }] = await change(paid.map((id) => ({ kind: 'confirm', id, paymentRef: 'card' })));
    await change([
      { kind: 'cancel', id: cancelled },
      { kind: 'extend', id: extended },
      { kind: 'refund', id: order.id, key: 'key', lines: linesOf({ a: 1 }), restock: true },
      { kind: 'adjust', id: sale.id, key: order.id, itemId: 'a', delta: 1, reason: 'found' },
    ]);
    await run(PAGES, [sale.id, order.shopperId]);
  }

  for (const count of [...Array(10).fill(3), ...Array(10).fill(200)]) await buy(count);
  // This passes over the index entries of the holds that are gone, and marks them so that no later scan does.
  await buy(3);
  await run('begin');
  const before = await run(ROWS_READ);
  await buy(3);
  const after = await run(ROWS_READ);
  client.release(true);
  expect(after.count - before.count).toBeGreaterThan(0);
  expect(after.count - before.count).toBeLessThan(1000);
});
