// What the shop had before Breakwater: a search, and a guard for its staff's routes.
import { env } from 'cloudflare:workers';
import type { Handler } from 'hono';
import { bearerAuth } from 'hono/bearer-auth';

interface Database {
  query(text: string, values: unknown[]): Promise<object[]>;
}

const SEARCH = 'select sku, name, stock from products where strpos(lower(name), lower($1)) > 0 order by sku limit 50';

export function search(database: Database): Handler {
  return async (c) => c.json(await database.query(SEARCH, [c.req.query('q') ?? '']));
}

export const staffOnly = bearerAuth({ token: env.STAFF_KEY });
