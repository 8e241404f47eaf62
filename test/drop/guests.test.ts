import { expect, test } from 'vitest';
import { pruneRecords } from '../../functions/scheduled/retention.ts';
import { signReceipt } from '../../shared/sales/receipts.ts';
import { openDraw } from '../queue/queue-kit.ts';
import { linesOf, openSale, outcomeOf, useShop } from '../sales/sale-kit.ts';

const { stores, start } = await useShop();
const api = start();
await stores.sql(`insert into breakwater.webhooks (id, url, secret, disabled_reason) values ('t', '', '', 'manual')`);

const lines = linesOf({ a: 1 });
const newGuest = (sale) => api.public.post(`/v1/sales/${sale.id}/guests`);
const guestOf = async (sale) => api.withToken((await newGuest(sale)).body.token);
const reserve = (caller, sale) =>
  caller.post(`/v1/sales/${sale.id}/reservations`, { lines }, { 'Idempotency-Key': crypto.randomUUID() });

test('only a sale that allows guests has them, and a PATCH of something else keeps that', async () => {
  const sale = await openSale(api);
  expect(outcomeOf(await newGuest(sale))).toBe('403 forbidden');
  expect(outcomeOf(await newGuest({ id: 'nope' }))).toBe('404 not_found');
  await sale.patch({ guests: true });
  await sale.patch({ title: 'Spring' });
  expect((await sale.status()).body.guests).toBe(true);
  expect(outcomeOf(await newGuest(sale))).toBe('201');
});

test("a guest's token is good for its own sale alone", async () => {
  const [sale, other] = [await openSale(api, { guests: true }, 'früh.1'), await openSale(api, { guests: true })];
  const guest = await guestOf(sale);
  const { body: hold } = await reserve(guest, sale);
  expect((await guest.get(`/v1/sales/${sale.id}/standing`)).body).toEqual({
    shopperId: hold.shopperId,
    isGuest: true,
    entry: null,
    reservations: [hold],
  });
  expect(outcomeOf(await reserve(guest, other))).toBe('403 forbidden');
  expect(outcomeOf(await guest.get('/v1/cart'))).toBe('403 forbidden');
  expect(outcomeOf(await guest.post(`/v1/reservations/${hold.id}/confirm`, { paymentRef: 'x' }))).toBe('403 forbidden');
  expect(outcomeOf(await (await guestOf(sale)).get(`/v1/reservations/${hold.id}`))).toBe('404 not_found');

  const [own, others] = [await newGuest(sale), await newGuest(other)].map(({ body }) => body.token.split('.'));
  const moved = api.withToken([own[0], others[1], own[2]].join('.'));
  expect(outcomeOf(await reserve(moved, other))).toBe('401 unauthorized');
});

test('once guests are switched off, they keep their hold and get no other', async () => {
  const sale = await openSale(api, { guests: true, limitPerShopper: 2 });
  const guest = await guestOf(sale);
  const { body: hold } = await reserve(guest, sale);
  await sale.patch({ guests: false });
  expect(outcomeOf(await reserve(guest, sale))).toBe('403 forbidden');
  expect(outcomeOf(await guest.post(`/v1/reservations/${hold.id}/extend`))).toBe('200');
  const without = start({ BREAKWATER_FEATURES_OFF: 'drops' });
  expect((await without.public.get(`/v1/reservations/${hold.id}`, guest.headers)).status).toBe(401);
});

test('a receipt says what became of a hold, and nothing of its shopper', async () => {
  const sale = await openSale(api);
  const hold = await sale.hold('ann');
  await sale.confirm(hold);
  const read = (signedId: string) =>
    api.public.get(`/v1/reservations/${hold.id}/receipt?signature=${signReceipt(api.services.signer, signedId)}`);
  expect(outcomeOf(await read(crypto.randomUUID()))).toBe('404 not_found');
  const { body, text } = await read(hold.id);
  expect(body).toMatchObject({ state: 'confirmed', paymentState: 'authorized', total: 1000 });
  expect(text).not.toMatch(/"ann"|metadata/);
});

test("`entry.offered` has a guest's address, the item and a link that resumes it, until they are erased", async () => {
  const items = [{ id: 'a', title: 'Trail shoe', options: { Size: '42' }, price: 100, initialStock: 1 }];
  const sale = await openDraw(api, { guests: true, items });
  const guest = await guestOf(sale);
  const leave = (email, caller = guest) => caller.put(`${sale.path}/entries/current/email`, { email });
  expect(outcomeOf(await leave('ann@example.com'))).toBe('404 not_found');
  const { body: entry } = await guest.post(`${sale.path}/entries`, { lines });
  expect(outcomeOf(await leave('ann@example.com\nBcc: bo@example.com'))).toBe('422 invalid_input');
  expect(outcomeOf(await leave('bo@example.com', api.shopper('bo')))).toBe('403 forbidden');
  expect((await leave('ann@example.com')).body).toEqual({ ...entry, email: 'ann@example.com' });
  await sale.start();
  await sale.finish();

  const [{ data }] = await stores.sql(`select data from breakwater.webhook_messages where type = 'entry.offered'`);
  expect(data).toMatchObject({ id: entry.id, email: 'ann@example.com', title: 'Trail shoe, 42' });
  const [page, token] = data.resumeUrl.split('#guest=');
  expect(page).toBe(`http://localhost/drops/${sale.id}`);
  expect((await api.withToken(token).get(`${sale.path}/standing`)).body.entry.state).toBe('offered');

  expect((await api.admin.delete(`/v1/admin/shoppers/${entry.shopperId}`)).status).toBeLessThan(300);
  const left = [
    await stores.sql('select * from breakwater.entries'),
    await stores.sql('select * from breakwater.webhook_messages'),
  ];
  expect(JSON.stringify(left)).not.toMatch(/ann@|bwg_|guest-/);
});

/** A guest who waits in a new sale, and has left an address through a request to `origin`. */
async function guestWithEmail(shop, origin: string) {
  const sale = await openDraw(shop, { guests: true });
  const guest = await guestOf(sale);
  await guest.post(`${sale.path}/entries`, { lines });
  const headers = { ...guest.headers, 'Content-Type': 'application/json' };
  const body = JSON.stringify({ email: 'cy@example.com' });
  await shop.app.request(`${origin}${sale.path}/entries/current/email`, { method: 'PUT', headers, body });
  await sale.start();
  await sale.finish();
  return sale;
}

test.each([
  [undefined, 'http://localhost'],
  ['https://drops.shop.example/', 'https://drops.shop.example'],
])("with the public address %s, the link is at %s, whatever host the guest's request names", async (url, base) => {
  const sale = await guestWithEmail(start({ BREAKWATER_PUBLIC_URL: url }), 'http://127.0.0.1:1');
  const offered = `select data from breakwater.webhook_messages where type = 'entry.offered' and data ->> 'saleId' = $1`;
  const [{ data }] = await stores.sql(offered, [sale.id]);
  expect(data.resumeUrl.split('#')[0]).toBe(`${base}/drops/${sale.id}`);
});

test("a guest's address and link go 90 days after the sale's end, and from messages after 30", async () => {
  await guestWithEmail(api, 'http://localhost');
  async function keptAfter(days: number) {
    const ago = `now() - interval '${days} days'`;
    await stores.sql(`update breakwater.sales set starts_at = ${ago} - interval '1 hour', ends_at = ${ago}`);
    await stores.sql(`update breakwater.webhook_messages set created_at = ${ago}`);
    await pruneRecords(api.services);
    const has = async (table: string) =>
      /cy@example|bwg_/.test(JSON.stringify(await stores.sql(`select * from breakwater.${table}`)));
    return [await has('entries'), await has('webhook_messages')];
  }
  expect(await keptAfter(29)).toEqual([true, true]);
  expect(await keptAfter(89)).toEqual([true, false]);
  expect(await keptAfter(91)).toEqual([false, false]);
});
