import { expect, test } from 'vitest';
import { openSale, runOut, times } from '../sales/sale-kit.ts';
import { PHONE } from './chromium.ts';
import { MARKUP, useConsole } from './operator.ts';

const { stores, fleet, signedIn, keyFor } = await useConsole();
const { key } = await keyFor('Sam', 'support');

async function lookUp(tab, text) {
  await tab.fill({ 'Shopper id': text });
  await tab.press('Look up');
}

test('a shopper is found by a pasted id, an order id or a payment reference, and shown as text', async () => {
  const shopperId = `${MARKUP}&../#`;
  const sale = await openSale(fleet);
  const order = await sale.buy(shopperId);
  await using tab = await signedIn('#/shoppers', { key, viewport: PHONE });
  for (const text of [` ${shopperId} `, order.id, order.paymentRef]) {
    await lookUp(tab, 'nobody');
    await tab.sees('No entry, hold, order or payment');
    await lookUp(tab, text);
    await tab.region(`Shopper ${shopperId}`).getByText(order.id).waitFor();
  }
  expect(await tab.page.locator('main img').count()).toBe(0);
  expect(await tab.scrollsSideways()).toBe(false);
});

test('one timeline has entries, holds, a payment that came too late, orders and refunds', async () => {
  const [queued, plain] = [
    await openSale(fleet, { stock: { a: 0 }, queue: {} }),
    await openSale(fleet, { stock: { a: 1 } }),
  ];
  await fleet.shopper('ann').post(`/v1/sales/${queued.id}/entries`, { lines: [{ itemId: 'a', quantity: 1 }] });
  const late = await plain.hold('ann');
  await runOut(stores, late);
  await plain.buy('bob');
  await plain.confirm(late, 'too-late');
  const other = await openSale(fleet);
  await other.refund(await other.buy('ann'), { a: 1 }, true);

  await using tab = await signedIn('#/shoppers?q=too-late', { key });
  await tab.sees('it came too late');
  const kinds = await tab.page.locator('[data-label=What]').allInnerTexts();
  expect(kinds.map((text) => text.split(/\s/)[0]).join(' ')).toMatch(
    /^Refund (Order Payment|Payment Order) Hold Payment Hold Entry$/,
  );
});

test('support cancels a hold, and refunds part of an order once though the reply is lost', async () => {
  const sale = await openSale(fleet, { limitPerShopper: 5 });
  const order = await sale.buy('cy', { a: 3 });
  await sale.hold('cy');
  await using tab = await signedIn('#/shoppers?q=cy', { key });
  await tab.press('Cancel hold');
  await tab.press('Cancel the hold');
  await tab.sees('The hold was cancelled');

  await tab.press('Refund');
  await tab.fill({ 'Units of': '1' });
  await tab.field('back on sale').check();
  await tab.loseReplies('**/refunds', 2);
  for (const outcome of ['did not answer', 'A refund of $10.00 was recorded']) {
    await tab.press('Review refund');
    await tab.press('Refund $10.00');
    await tab.sees(outcome);
  }
  expect((await fleet.server.get(`/v1/orders/${order.id}`)).body.refundedTotal).toBe(1000);
  expect(await sale.counts()).toEqual({ a: [8, 0, 2] });
  expect(await tab.button('Erase shopper').count()).toBe(0);
});

test('a long history comes in pages', async () => {
  const sale = await openSale(fleet, { stock: { a: 101 }, limitPerShopper: 101 });
  await times(101, () => sale.hold('dee'));
  await using tab = await signedIn('#/shoppers?q=dee', { key });
  await tab.press('Show more');
  await tab.seesNo('Show more');
  expect(await tab.page.locator('tbody tr').count()).toBe(101);
});

test('an admin erases a shopper, whose order stays', async () => {
  const sale = await openSale(fleet);
  const order = await sale.buy('eve');
  await fleet.server.post(`/v1/orders/${order.id}/paid`);
  await using tab = await signedIn('#/shoppers?q=eve');
  await tab.press('Erase shopper');
  await tab.press('Erase the shopper');
  await tab.sees('The shopper was erased');
  await tab.sees('No entry, hold, order or payment');
  expect((await fleet.server.get(`/v1/orders/${order.id}`)).body.shopperId).not.toBe('eve');
  expect(await sale.counts()).toEqual({ a: [9, 0, 1] });
});
