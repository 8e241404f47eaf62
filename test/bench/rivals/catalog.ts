import { Hono } from 'hono';
import { PRODUCT_COLUMNS, toDocument } from '../../../shared/catalog/product-document.ts';
import { postgres } from './clients.ts';

/** Breakwater's default, which counts all that a copy takes on the heap. So must the rivals. */
export const MEMORY_BYTES = 32 * 2 ** 20;

export const ttlMsOf = (env) => 1000 * Number(env.TTL_SECONDS ?? 3600);

/** The same products and sales as Breakwater serves, through a rival's `get(id, load)` and `invalidate(id)`. */
export function catalogApp(env, { get, invalidate }) {
  const database = postgres(env);
  async function load(id: string) {
    const { rows } = await database.query(
      `select ${PRODUCT_COLUMNS} from breakwater.products as product where id = any ($1)`,
      [[id]],
    );
    return toDocument(rows[0]).body;
  }
  async function loadSale(id: string) {
    const { rows } = await database.query('select status from rival_sales where id = $1', [id]);
    return rows[0].status;
  }
  return new Hono()
    .get('/v1/products/:id', async (c) => {
      const id = c.req.param('id');
      return new Response(await get(id, () => load(id)), { headers: { 'Content-Type': 'application/json' } });
    })
    .put('/v1/admin/products/:id', async (c) => {
      const [id, { description }] = [c.req.param('id'), await c.req.json()];
      await database.query('update breakwater.products set description = $2 where id = $1', [id, description]);
      await invalidate(id);
      return c.json({ id });
    })
    .put('/v1/admin/sales/:id', async (c) => {
      await database.query('create table if not exists rival_sales (id text primary key, status text)', []);
      await database.query('insert into rival_sales values ($1, $2)', [c.req.param('id'), await c.req.text()]);
      return c.json({}, 201);
    })
    .get('/v1/sales/:id', async (c) => {
      const id = c.req.param('id');
      return new Response(await get(id, () => loadSale(id)), { headers: { 'Content-Type': 'application/json' } });
    })
    .onError((_error, c) => c.text('The database is down.', 503));
}
