import type { Database } from '../postgres/database.ts';
import { type Page, type PageRow, toPage } from '../runtime/pages.ts';
import type { Order } from './order-schema.ts';
import type { Reservation } from './reservation-schema.ts';

const LATEST = `
  select breakwater.reservations_of_shopper($1, null, $2) as holds, breakwater.orders_of_shopper($1, null, $2) as paid`;

/** The first page of a shopper's reservations and of their orders, in one statement. */
export async function latestOfShopper(
  database: Database,
  shopperId: string,
  limit: number,
): Promise<{ reservations: Page<Reservation>; orders: Page<Order> }> {
  type Rows = { holds: PageRow<Reservation>[]; paid: PageRow<Order>[] };
  const { holds, paid } = await database.one<Rows>(LATEST, [shopperId, limit + 1]);
  return { reservations: toPage(holds, limit), orders: toPage(paid, limit) };
}
