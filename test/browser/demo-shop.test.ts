import { afterAll, afterEach, expect, test } from 'vitest';
import { inMs, times } from '../sales/sale-kit.ts';
import { startDev } from '../support/command.ts';
import { scratchDir } from '../support/scratch.ts';
import { launchChromium, openTab, PHONE } from './chromium.ts';

const dir = scratchDir();
const [browser, dev] = await Promise.all([launchChromium(), startDev(dir.path)]);
const [, shopUrl] = /Demo shop +(\S+)/.exec(dev.output());
afterAll(() => Promise.all([browser.close(), dev.stop().then(dir.remove)]));

const tabs = [];
afterEach(() => expect(tabs.splice(0).flatMap(({ mishaps }) => mishaps)).toEqual([]));

async function visit(saleId = 'demo-drop', options = {}) {
  tabs.push(await openTab(browser, `${shopUrl}/?sale=${saleId}`, options));
  return tabs.at(-1);
}

async function openJacketSale(id, initialStock, terms) {
  const items = [{ id: 'jacket-m', productId: 'storm-jacket', variantId: 'm', price: 14_900, initialStock }];
  const sale = { startsAt: inMs(-1000), endsAt: inMs(3_600_000), currency: 'USD', items, ...terms };
  expect((await dev.admin.put(`/v1/admin/sales/${id}`, sale)).status).toBe(201);
}

const payAtStripe = (tab) => tab.page.getByRole('button', { name: /^Pay \S/ }).click();

test("on a phone, a newcomer pays on the stand-in's page, and the order outlasts later holds", async () => {
  await using tab = await visit('demo-drop', { viewport: PHONE });
  await tab.press('Buy M');
  await tab.sees(/\d:\d\d left/);
  await tab.press('Pay');
  await payAtStripe(tab);
  await tab.region('Your basket').getByText('paid', { exact: true }).waitFor();
  const { items } = (await dev.server.get('/v1/sales/demo-drop/orders')).body;
  expect(items).toMatchObject([{ total: 14_900, paymentState: 'paid' }]);

  for (let holds = 0; holds < 6; holds++) {
    await tab.press('Buy S');
    await tab.press('Cancel');
    await tab.sees('You gave up your hold');
  }
  await tab.page.reload();
  await tab.region('Your basket').getByText('paid', { exact: true }).waitFor();
  expect(await tab.scrollsSideways()).toBe(false);
});

test('"It is held for you" ends with the hold', async () => {
  await openJacketSale('brief', 1, { holdSeconds: 4 });
  await using tab = await visit('brief');
  await tab.press('Buy M');
  await tab.sees('It is held for you');
  await tab.sees('Your hold ran out');
  await tab.seesNo('It is held for you');
});

test('a large catalogue comes in pages, with one list of categories and no markup', async () => {
  const description = '<style>p{}</style><p>Salt &amp; <b>spray</b></p>';
  const variants = [{ id: 'one', price: 100 }];
  const product = (n) => ({ title: `Net ${n}`, category: `Nets > Mesh ${n}`, description, currency: 'USD', variants });
  await times(30, (n) => dev.admin.put(`/v1/admin/products/net-${n}`, product(n)));
  await using tab = await visit();
  await tab.field('Category').selectOption('Nets');
  await tab.seesNo('Deck boot');
  await tab.press('Show more');
  await tab.seesNo('Show more');
  expect(await tab.page.locator('article small').allInnerTexts()).toEqual(Array(30).fill('Salt & spray'));
});

test('a page that opened during an outage recovers by itself', async () => {
  await using tab = await visit();
  await tab.page.route(/\/(v1|api)\//, (route) =>
    route.fulfill({ status: 503, json: { code: 'store_unavailable', detail: 'Down.' } }),
  );
  await tab.page.reload();
  await tab.page.getByText('Down.').nth(3).waitFor();
  await tab.page.unrouteAll();
  for (const landmark of ['Buy M', 'Nothing yet', 'Deck boot']) await tab.sees(landmark);
  await tab.seesNo('Down.');
});

test('a shopper enters a draw, keeps the place over a reload and is offered the unit, while another hears it is sold out', async () => {
  const window = { startsAt: inMs(1_800_000), queue: { challenge: 'proof_of_work' } };
  await openJacketSale('fair', 1, window);
  await using first = await visit('fair');
  await first.sees(/Draw in \d+:\d\d/);
  await first.press('Enter for M');
  await first.sees('You are in the draw');
  await dev.admin.request('PATCH', '/v1/admin/sales/fair', { startsAt: inMs(1000) });
  await first.page.reload();
  await first.sees(/It is your turn: \d:\d\d/);

  await using second = await visit('fair');
  await second.press('Enter for M');
  await second.sees('You are next in line');
  await first.press('Pay');
  await payAtStripe(first);
  await first.sees('It is yours');
  await second.sees('Sold out');
});

test('bots take most of a drop with no queue, and about their share of one with a queue', async () => {
  await using tab = await visit();
  await tab.press('Send a crowd');
  await tab.sees(/Draw in 0:/);
  await tab.sees('The audit is clean');
  await tab.sees(/ 0 errors/);
  const { winners } = (await (await fetch(`${shopUrl}/api/crowd`)).json()).crowd;
  expect(Object.values(winners).map(({ bots, people }) => bots + people)).toEqual([150, 150]);
  // A fair draw gives the bots 15, with a standard deviation under 4.
  expect(winners.queued.bots).toBeLessThan(35);
  expect(winners.unqueued.bots).toBeGreaterThan(50);
  await tab.sees(`${winners.queued.bots} to bots`);
});
