import { afterAll, expect, test } from 'vitest';
import { EVENTS_PATH, sessionIdOf } from '../payments/payment-kit.ts';
import { startRiggedStripe } from '../payments/rigged-stripe.ts';
import { openSale, runOut, times } from '../sales/sale-kit.ts';
import { eventually } from '../support/eventually.ts';
import { PHONE } from './chromium.ts';
import { MARKUP, useConsole } from './operator.ts';

const stripe = await startRiggedStripe();
stripe.events.sendsAtOnce = false;
afterAll(stripe.stop);
const { stores, fleet, signedIn, keyFor } = await useConsole({ env: stripe.env });
const { key } = await keyFor('Sam', 'support');

async function lookUp(tab, text) {
  await tab.fill({ 'Shopper id': text });
  await tab.press('Look up');
}

async function deliverEvents() {
  while (stripe.events.held.length > 0) {
    const { body, headers } = await stripe.events.sign(stripe.events.held.shift());
    expect((await fleet.public.post(EVENTS_PATH, body, headers)).status).toBe(200);
  }
}

async function payAtStripe(shopperId) {
  const hold = await (await openSale(fleet)).hold(shopperId);
  const { url } = (await fleet.server.post(`/v1/reservations/${hold.id}/checkout`)).body;
  const intent = stripe.account.pay(sessionIdOf(url));
  await deliverEvents();
  return intent;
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
  await tab.press('Review refund');
  await tab.press('Refund $10.00');
  await tab.press('Find out');
  await tab.sees('A refund of $10.00 was recorded. No money was taken');
  expect((await fleet.server.get(`/v1/orders/${order.id}`)).body.refundedTotal).toBe(1000);
  expect(await sale.counts()).toEqual({ a: [8, 0, 2] });
  expect(await tab.button('Erase shopper').count()).toBe(0);
});

test("a refund's question and outcome have the server's sum", async () => {
  const sale = await openSale(fleet);
  const hold = await sale.hold('flo');
  await fleet.server.post(`/v1/reservations/${hold.id}/confirm`, { paymentRef: 'flo', shipping: 700 });
  await using tab = await signedIn('#/shoppers?q=flo', { key });
  await tab.press('Refund');
  await tab.fill({ Shipping: '0' });
  await tab.press('Review refund');
  await tab.press('Refund $17.00');
  await tab.sees('A refund of $17.00 was recorded');
});

test('a refund that Stripe failed is shown as bad news', async () => {
  await (await openSale(fleet)).buy('gus');
  await using tab = await signedIn('#/shoppers?q=gus', { key });
  await tab.page.route('**/refunds', async (route) => {
    const json = {
      ...(await (await route.fetch()).json()),
      state: 'failed',
      failureReason: 'expired_or_canceled_card',
    };
    await route.fulfill({ status: 201, json });
  });
  for (const name of ['Refund', 'Review refund', 'Refund $10.00']) await tab.press(name);
  expect(await tab.page.getByRole('alert').innerText()).toContain('could not send it back (expired or canceled card)');
});

test('a disputed order says so before a refund, and nothing is said to be owed after it', async () => {
  stripe.account.openDispute((await payAtStripe('dan')).id);
  await deliverEvents();
  await using tab = await signedIn('#/shoppers?q=dan', { key });
  await tab.sees('$10.00 is disputed');
  for (const name of ['Refund', 'Review refund']) await tab.press(name);
  expect(await tab.page.getByRole('dialog').innerText()).toContain('disputed');
  await tab.press('Refund $10.00');
  await tab.sees("was recorded. The shopper's bank has disputed the payment, so repay nothing.");
  expect(await tab.region('Shopper dan').innerText()).not.toContain('You owe');
});

test('a refund that went through unseen leaves no form to send again', async () => {
  const sale = await openSale(fleet, { limitPerShopper: 2 });
  await sale.buy('ivy', { a: 2 });
  await using tab = await signedIn('#/shoppers?q=ivy', { key });
  await tab.press('Refund');
  await tab.fill({ 'Units of': '1' });
  await tab.loseReplies('**/refunds', 2);
  for (const name of ['Review refund', 'Refund $10.00', 'Leave it']) await tab.press(name);
  await tab.sees('$10.00 refunded');
  expect(await tab.button('Review refund').count()).toBe(0);
});

test('of two staff who refund the same unit, the second is refused', async () => {
  const sale = await openSale(fleet, { limitPerShopper: 2 });
  const order = await sale.buy('hal', { a: 2 });
  await using tab = await signedIn('#/shoppers?q=hal', { key });
  await tab.press('Refund');
  await tab.fill({ 'Units of': '1' });
  await tab.press('Review refund');
  await tab.sees('Refund $10.00?');
  await sale.refund(order, { a: 1 }, false);
  await tab.press('Refund $10.00');
  await tab.sees('Someone has changed this');
  await tab.sees('$10.00 refunded');
  expect(await tab.button('Review refund').count()).toBe(0);
  expect((await fleet.server.get(`/v1/orders/${order.id}`)).body.refundedTotal).toBe(1000);
});

test("a refund of more than is left is refused in the form's words, also after a colleague's", async () => {
  const sale = await openSale(fleet);
  const hold = await sale.hold('max');
  const order = (await fleet.server.post(`/v1/reservations/${hold.id}/confirm`, { paymentRef: 'max', shipping: 500 }))
    .body;
  await using tab = await signedIn('#/shoppers?q=max', { key });
  await tab.press('Refund');
  await tab.fill({ Shipping: '9' });
  await tab.press('Review refund');
  await tab.sees('“Shipping” must be from 0 to 5.00.');
  await tab.fill({ Shipping: '5' });
  await tab.button('Review refund').click({ trial: true });
  await sale.refund(order, { a: 1 }, false);
  await tab.press('Review refund');
  await tab.sees('Someone has changed this');
});

test('an entry is found by its id, with its place and why it got nothing, and its shopper can be denied', async () => {
  const sale = await openSale(fleet, { stock: { a: 1 }, queue: {} });
  const enter = (shopper) =>
    fleet.shopper(shopper).post(`/v1/sales/${sale.id}/entries`, { lines: [{ itemId: 'a', quantity: 1 }] });
  const [, { body: entry }] = [await enter('ida'), await enter('jo'), await enter('kim')];
  await eventually(async () => (await sale.status()).body.held === 1);
  await using tab = await signedIn(`#/shoppers?q=${entry.id}`);
  await tab.region('Shopper jo').getByText('Others hold the units').waitFor();
  await tab.press('Place');
  await tab.sees('is number 2 of 3');
  await tab.press('Deny');
  await tab.press('Deny the shopper');
  await tab.sees('Staff put the shopper on the deny list');
  expect((await enter('jo')).body.code).toBe('not_eligible');
  await tab.press('Allow again');
  await tab.sees('off the deny list');
  expect((await enter('jo')).status).toBe(201);
});

test('money that was taken for a lost hold is listed until it is marked as repaid', async () => {
  const sale = await openSale(fleet);
  const hold = await sale.hold('lee');
  await fleet.server.post(`/v1/reservations/${hold.id}/cancel`);
  await fleet.server.post(`/v1/reservations/${hold.id}/confirm`, { paymentRef: 'taken', captured: true });
  await using tab = await signedIn('#/shoppers', { key });
  await tab.sees('Mark as repaid');
  expect(await tab.region('Refunds due').innerText()).toMatch(/lee[\s\S]*Paid too late[\s\S]*\$10\.00/);
  await tab.press('Mark as repaid');
  await tab.press('It is repaid');
  await tab.seesNo('Refunds due');
  expect((await fleet.admin.get('/v1/refunds-due')).body.items).toEqual([]);
});

test('erasing a mistyped id does not say that anyone was erased', async () => {
  await using tab = await signedIn('#/shoppers?q=evee');
  await tab.press('Erase shopper');
  await tab.press('Erase the shopper');
  await tab.sees('No entry, hold or order had this id');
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
