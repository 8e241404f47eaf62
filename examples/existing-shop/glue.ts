import { env } from 'cloudflare:workers';
import { createCache } from 'breakwater/cache';
import { createClient, type Result, type WebhookEvent } from 'breakwater/client';
import { cached } from 'breakwater/hono';
import { createWorker } from 'breakwater/worker';
import { HTTPException } from 'hono/http-exception';
import { Webhook } from 'standardwebhooks';
import { search, staffOnly } from './shop.ts';

type Item = { sku: string; title: string; price: number };
type Drop = { item: Item; units: number; currency: string; startsAt: string; endsAt: string };

const LEND = 'insert into drops select $1, sku, $3 from products where sku = $2 and stock >= $3 on conflict do nothing';
const FIND_DROP = 'select units from drops where id = $1';
const TAKE_BACK = 'update drops set returned = greatest(returned, units - $2) where id = $1';
const SAVE_ORDER = 'insert into orders values ($1, $2, $3, to_jsonb($4::jsonb[])) on conflict do nothing';

function must<Value>(result: Result<Value, string>): Value {
  if (!result.ok) throw new HTTPException(400, { message: result.detail });
  return result.value;
}

export default createWorker({
  setup({ caches, database }, app) {
    const { admin } = createClient({ url: 'http://self', credential: env.BREAKWATER_ADMIN_KEY, fetch: app.request });

    app.get('/search', cached(createCache({ caches }), { tags: ['search'], query: ['q'] }), search(database));

    app.put('/drops/:id', staffOnly, async (c) => {
      const id = c.req.param('id');
      const { item, units, ...terms } = await c.req.json<Drop>();
      const items = [{ ...item, id: 'item', initialStock: 0 }];
      must(await admin.createSale(id, { queue: {}, ...terms, items }, { idempotencyKey: id }));
      await database.query(LEND, [id, item.sku, units]);
      const [drop] = await database.query<{ units: number }>(FIND_DROP, [id]);
      if (!drop) return c.text('The shop does not have that many.', 409);
      must(await admin.adjustStock(id, { itemId: 'item', delta: drop.units, reason: 'Lent' }, { idempotencyKey: id }));
      await takeBackUnsold(id); // in case this is a retry that comes after the end
      return c.body(null, 204);
    });

    app.post('/hooks/breakwater', async (c) => {
      const { type, data } = new Webhook(env.WEBHOOK_SECRET).verify(await c.req.text(), c.req.header()) as WebhookEvent;
      if (type === 'order.paid') await database.query(SAVE_ORDER, [data.id, data.shopperId, data.total, data.lines]);
      else if (type !== 'webhook.test') await takeBackUnsold('saleId' in data ? data.saleId : data.id);
      return c.body(null, 204);
    });

    async function takeBackUnsold(id: string): Promise<void> {
      const [drop] = await database.query(FIND_DROP, [id]);
      if (!drop) return;
      let sale = must(await admin.getSale(id));
      if (sale.state !== 'ended') return;
      const cut = { itemId: 'item', delta: -sale.available, reason: 'Unsold' };
      if (sale.available > 0) sale = must(await admin.adjustStock(id, cut));
      await database.query(TAKE_BACK, [id, sale.stock]);
    }
  },
});
