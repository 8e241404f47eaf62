// What staff read of a sale and its queue. Each gives nothing if there is no such sale, queue or entry.
import { call, list } from '../postgres/calls.ts';
import { BULK, type Database } from '../postgres/database.ts';
import type { Page, PageRequest } from '../runtime/pages.ts';
import { UUID } from '../sales/refs.ts';
import type { SaleReport } from '../sales/sale-report.ts';
import type { EntryRecord, PlacedEntry } from './entry-schema.ts';
import type { QueueReport } from './report-schema.ts';

type EntryPage = Page<EntryRecord>;

/** For a sale with a queue or without. */
export async function reportSale(database: Database, saleId: string): Promise<SaleReport | undefined> {
  return (await call<SaleReport | null>(database, 'sale_report', [saleId], BULK)) ?? undefined;
}

export function reportQueue(database: Database, saleId: string): Promise<QueueReport | null> {
  return call(database, 'queue_report', [saleId], BULK);
}

export function entriesOfSale(database: Database, saleId: string, page: PageRequest): Promise<EntryPage | undefined> {
  return list(database, 'entries_of_sale', [saleId, page.cursor ?? '0'], page.limit);
}

export function entriesOfShopper(database: Database, shopperId: string, page: PageRequest): Promise<EntryPage> {
  return list(database, 'entries_of_shopper', [shopperId, page.cursor], page.limit) as Promise<EntryPage>;
}

export async function placedEntry(database: Database, id: string, shopperId?: string): Promise<PlacedEntry | null> {
  return UUID.test(id.toLowerCase()) ? call(database, 'placed_entry', [id, shopperId], BULK) : null;
}
