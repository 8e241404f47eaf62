import { expect, test } from 'vitest';
import { addHolds, leaveOpen, linesOf, openSale, outcomeOf, runOut, someoneWaitsForLock, useShop } from './sale-kit.ts';

const { stores, start } = await useShop();

const twoSales = (limitGroup: string) =>
  Promise.all(['EUR', 'USD'].map((currency) => openSale(start(), { currency, limitGroup })));

test('sales that share a limit count a shopper once, and others are not affected', async () => {
  const [eur, usd] = await twoSales('pair');
  const hold = await eur.hold('ann');
  expect((await usd.reserve('ann')).body).toMatchObject({ code: 'limit_reached', reservations: [hold] });
  await (await openSale(start(), { limitGroup: 'other' })).hold('ann');
  await eur.cancel(hold);
  await usd.buy('ann');
  expect(outcomeOf(await eur.reserve('ann'))).toBe('409 limit_reached');
  expect(outcomeOf(await eur.patch({ limitGroup: null }))).toBe('409 unsafe_edit');
});

test('a request in one sale waits for an uncommitted hold in the other, and is then refused', async () => {
  const [eur, usd] = await twoSales('race');
  const requests = JSON.stringify([{ shopperId: 'ann', key: 'key', lines: linesOf({ a: 1 }) }]);
  const commit = await leaveOpen(stores, `select breakwater.reserve($1, $2)`, [eur.id, requests]);
  const reply = usd.reserve('ann');
  await someoneWaitsForLock(stores);
  await commit();
  expect(outcomeOf(await reply)).toBe('409 limit_reached');
});

test('a hold that ran out in one sale frees the limit in the other, and its late payment is then lost', async () => {
  const [eur, usd] = await twoSales('late');
  const late = await eur.hold('ann');
  await runOut(stores, late);
  await usd.hold('ann');
  expect(outcomeOf(await eur.confirm(late))).toBe('409 hold_lost');
});

test('the audit, and a cut of the limit, count a shopper over the whole group', async () => {
  const [eur, usd] = await twoSales('audit');
  await usd.patch({ limitPerShopper: 2 });
  await eur.hold('early-1');
  await usd.hold('early-1');
  await Promise.all([eur.counts(), usd.counts()]);
  expect(outcomeOf(await usd.patch({ limitPerShopper: 1 }))).toBe('409 unsafe_edit');

  await addHolds(stores, usd, 1);
  for (const sale of [eur, usd]) {
    expect((await sale.report('/audit')).body.problems).toEqual(['Shopper "early-1" is over the limit.']);
  }
});
