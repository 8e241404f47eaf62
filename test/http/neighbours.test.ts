// A mobile carrier puts a whole town behind one address.
import { afterAll, expect, test } from 'vitest';
import { addProduct, termsOf } from '../sales/sale-kit.ts';
import { eventually } from '../support/eventually.ts';
import { createInstance } from '../support/instance.ts';
import { PATIENT, startStores } from '../support/stores.ts';

const stores = await startStores();
afterAll(stores.stop);

const other = createInstance(stores, PATIENT);
for (const id of ['shoe', 'cached', 'cold']) await addProduct(stores, id);
await other.admin.put('/v1/admin/sales/drop', termsOf());

// The limiter counts by the minute of the real clock, so the instance's own stays within that minute.
async function spentAddress(address: string) {
  const [now, from] = [Date.now(), { 'CF-Connecting-IP': address }];
  const app = createInstance(stores, { ...PATIENT, BREAKWATER_COSTLY_READS_PER_MINUTE: '5' }, { now: () => now });
  await eventually(async () => (await app.public.get('/v1/like-counts?ids=shoe', from)).status === 429);
  return { app, from };
}

test("a crawler who spends the address's reads costs nobody the sale's status or a cached product", async () => {
  const { app, from } = await spentAddress('198.51.100.1');
  await eventually(async () =>
    (await other.public.get('/v1/products/cached')).headers.get('cache-status').includes('hit'),
  );
  for (const path of ['/v1/sales/drop', '/v1/products/cached']) {
    expect((await app.public.get(path, from)).status, path).toBe(200);
  }
});

test('and a shopper with a token then has a limit of their own', async () => {
  const { app, from } = await spentAddress('198.51.100.2');
  const { token } = (await app.server.post('/v1/sessions', { shopperId: 'ann' })).body;
  for (const path of ['/v1/products/cold', '/v1/like-counts?ids=shoe']) {
    const callers = [app.public, app.withToken('forged'), app.withToken(token)];
    const statuses = [];
    for (const caller of callers) statuses.push((await caller.get(path, from)).status);
    expect(statuses, path).toEqual([429, 429, 200]);
  }
});

test('300 visitors behind one address are all counted', async () => {
  const visits = Array.from({ length: 300 }, (_, n) => other.public.post('/v1/visits', { visitorId: `visitor-${n}` }));
  expect(new Set((await Promise.all(visits)).map(({ status }) => status))).toEqual(new Set([204]));
});

test("an address's writes have a limit all the same", async () => {
  const app = createInstance(stores, { ...PATIENT, BREAKWATER_ADDRESS_WRITES_PER_MINUTE: '5' });
  const visit = (address: string) => app.public.post('/v1/visits', { visitorId: 'a' }, { 'CF-Connecting-IP': address });
  await eventually(async () => (await visit('198.51.100.3')).body.code === 'rate_limited');
  expect((await visit('198.51.100.4')).status).toBe(204);
});
