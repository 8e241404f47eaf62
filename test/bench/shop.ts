import { toWire } from './load.ts';
import { benchProduct } from './product.ts';

export const SIZES = ['39', '40', '41', '42', '43', '44', '45', '46'].map((size) => `size-${size}`);

/** Makes the products `p<from>` to `p<to>`, in 200 categories, and leaves those that exist. */
export async function seedCatalog(stores, to: number, from = 1) {
  await stores.sql(
    `insert into breakwater.products (id, title, description, category, brand, images, currency, variants)
     select 'p' || n, title, description, 'Aisle ' || n % 10 || ' > Shelf ' || n % 200, brand, images, currency, variants
     from generate_series($1::integer, $2) n,
       jsonb_populate_record(null::breakwater.products, replace($3, '@n', n::text)::jsonb)
     on conflict do nothing`,
    [from, to, JSON.stringify(benchProduct('@n'))],
  );
  await stores.sql('vacuum analyze breakwater.products');
}

export function productRead(n: number, headers = {}) {
  const start = `{"id":"p${n}",`;
  const check = (status: number, body: string) => status === 200 && body.startsWith(start) && body.length > 800;
  return { wire: toWire({ path: `/v1/products/p${n}`, headers }), check };
}

/** Opens a sale of `units` in all, one to a shopper, and returns its id. A rival takes the same request. */
export async function openDrop(fleet, units: number, terms = {}, itemIds = ['shoe']) {
  const id = `drop-${crypto.randomUUID().slice(0, 8)}`;
  const [startsAt, endsAt] = [-1, 1].map((hours) => new Date(Date.now() + hours * 3_600_000).toISOString());
  const items = itemIds.map((id) => ({
    id,
    productId: 'p1',
    variantId: '42',
    price: 9900,
    initialStock: units / itemIds.length,
  }));
  const sale = { startsAt, endsAt, currency: 'USD', limitPerShopper: 1, holdSeconds: 1800, items, ...terms };
  const reply = await fleet.admin.put(`/v1/admin/sales/${id}`, sale);
  if (reply.status !== 201) throw new Error(`The sale did not open: ${reply.text}`);
  return id;
}

/** Shopper after shopper asks for one unit, of each item in turn. `counts.winners` is how many got it. */
export function shoppers(
  fleet,
  saleId: string,
  credentialsOf = (n) => ({ ...fleet.server.headers, 'shopper-id': `shopper-${n}` }),
  itemIds = ['shoe'],
) {
  const counts = { winners: 0 };
  const path = `/v1/sales/${saleId}/reservations`;
  const bodies = itemIds.map((itemId) => JSON.stringify({ lines: [{ itemId, quantity: 1 }] }));
  function check(status: number, reply: string) {
    if (status === 201) counts.winners++;
    return status === 201 || (status === 409 && /"(sold_out|all_held)"/.test(reply));
  }
  const next = (n: number) => ({
    wire: toWire({
      method: 'POST',
      path,
      body: bodies[n % bodies.length],
      headers: { ...credentialsOf(n), 'idempotency-key': `key-${n}` },
    }),
    check,
  });
  return { next, counts };
}
