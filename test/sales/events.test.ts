import { expect, test } from 'vitest';
import { inMs, openSale, runOut, useShop } from './sale-kit.ts';

const { stores, start } = await useShop();
const api = start();
await stores.sql(`insert into breakwater.webhooks (id, url, secret, disabled_reason) values ('all', '', '', 'manual')`);

async function eventsOf(sale) {
  const select = `select type, data, shopper_id from breakwater.webhook_messages
    where $1 in (data ->> 'id', data ->> 'saleId') and type ~ '^(sale|reservation)' order by created_at`;
  return stores.sql(select, [sale.id]);
}
const typesOf = async (sale) => (await eventsOf(sale)).map(({ type }) => type);

test('a hold that runs out is announced once, with its shopper', async () => {
  const sale = await openSale(api);
  const hold = await sale.hold('ann');
  await runOut(stores, hold);
  for (let run = 0; run < 2; run++) await api.services.sales.expireHolds();
  expect(await eventsOf(sale)).toMatchObject([
    { type: 'reservation.expired', shopper_id: 'ann', data: { id: hold.id, state: 'expired' } },
  ]);
});

test('a hold that is cancelled is announced once, with its shopper, but not in a rehearsal', async () => {
  const [sale, rehearsal] = [await openSale(api), await openSale(api, { rehearsal: true })];
  const holds = [await sale.hold('ann'), await rehearsal.hold('ann')];
  for (const { id } of [...holds, ...holds]) await api.server.post(`/v1/reservations/${id}/cancel`);
  expect(await eventsOf(sale)).toMatchObject([
    { type: 'reservation.cancelled', shopper_id: 'ann', data: { id: holds[0].id, state: 'cancelled' } },
  ]);
  expect(await eventsOf(rehearsal)).toEqual([]);
});

test('a sale is announced as sold out when its last unit is paid for, and again after a restock', async () => {
  const sale = await openSale(api, { stock: { a: 1, b: 1 } });
  await sale.buy('ann');
  const hold = await sale.hold('bob', { b: 1 });
  expect(await typesOf(sale)).toEqual([]);
  await sale.refund((await sale.confirm(hold)).body, { b: 1 }, false);
  expect(await eventsOf(sale)).toMatchObject([{ type: 'sale.sold_out', data: { sold: 2, available: 0 } }]);
  await sale.adjust('a', 1);
  await sale.buy('cat');
  expect(await typesOf(sale)).toEqual(['sale.sold_out', 'sale.sold_out']);
});

test('an end is announced once, whether the clock or an admin brings it, and a rehearsal never is', async () => {
  const sales = await Promise.all(
    [{ endsAt: inMs(-1000) }, {}, { rehearsal: true }].map((terms) => openSale(api, terms)),
  );
  for (let run = 0; run < 2; run++) {
    await api.services.sales.expireHolds();
    await Promise.all(sales.slice(1).map((sale) => sale.control('end')));
  }
  expect(await Promise.all(sales.map(typesOf))).toEqual([['sale.ended'], ['sale.ended'], []]);
});

test('the scheduled job says when the next hold runs out', async () => {
  await (await openSale(api, { holdSeconds: 200 })).hold('ann');
  const { dueInMs } = await api.services.sales.expireHolds();
  expect([dueInMs > 0, dueInMs <= 200_000]).toEqual([true, true]);
});
