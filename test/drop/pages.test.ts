import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { Wording } from '../../functions/embed/browser/wording.ts';
import { inMs, openSale, useShop } from '../sales/sale-kit.ts';

const { stores, start } = await useShop();
const api = start();

test('any origin may load the element, which is under 25 KB compressed', async () => {
  const { text, headers } = await api.public.get('/embed.js');
  expect(headers.get('Access-Control-Allow-Origin')).toBe('*');
  expect(gzipSync(text).length).toBeLessThan(25_000);
});

test("a drop's page has its title as text, and tells nothing of a sale that is not visible yet", async () => {
  const sale = await openSale(api, { title: '</title><script>' });
  const { status, text } = await api.public.get(`/drops/${sale.id}`);
  expect([status, text.match(/<title>.*/)[0]]).toEqual([200, '<title>&lt;/title&gt;&lt;script&gt;</title>']);

  const hidden = await openSale(api, { title: 'Secret', visibleAt: inMs(60_000), startsAt: inMs(60_000) });
  const reply = await api.public.get(`/drops/${hidden.id}`);
  expect([reply.status, reply.text.includes('Secret')]).toEqual([404, false]);
});

test('the page loads in an outage', async () => {
  const sale = await openSale(api);
  stores.faults.postgres.down();
  stores.faults.redis.down();
  expect((await start().public.get(`/drops/${sale.id}`)).text).toContain(`<breakwater-drop sale="${sale.id}">`);
});

test.each([
  ['en', 14_950, 'USD', '$149.50'],
  ['ja', 1500, 'JPY', '￥1,500'],
  ['en_GB', 1500, 'KWD', 'KWD 1.500'],
  ['en', 15_000, 'CLF', 'CLF 1.5000'],
  ['de-DE-x-shop', 123_400, 'EUR', '1.234 €'],
])('in %s, %i of %s is %s', (locale, amount, currency, text) => {
  expect(new Wording({}, locale).money(amount, currency).replace(/\s/g, ' ')).toBe(text);
});
