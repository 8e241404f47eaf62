import * as z from 'zod';
import { entryExport } from '../../../../shared/queue/entry-export.ts';
import { EntryRecord, PlacedEntry } from '../../../../shared/queue/entry-schema.ts';
import { QueueReport } from '../../../../shared/queue/report-schema.ts';
import { entriesOfSale, placedEntry, reportQueue } from '../../../../shared/queue/reports.ts';
import { addToList, removeFromList, type ShopperList, sizeOfList } from '../../../../shared/queue/shopper-lists.ts';
import { Name } from '../../../../shared/runtime/fields.ts';
import { IdParams, pageOf } from '../../../http/fields.ts';
import { route } from '../../../http/route.ts';
import { PageOrPart, sendCsv, TOO_LARGE, wantsCsv } from '../../sales/csv-reply.ts';
import { NO_SALE } from '../../sales/sale-terms.ts';
import { NO_QUEUE } from './queue.ts';

export const tag = 'Queue';
const ofASale = { access: 'admin', params: IdParams } as const;
const OneOrAll = z.object({ shopperId: Name.optional().meta({ description: 'This shopper alone.' }) });

export const report = route(
  {
    ...ofASale,
    method: 'get',
    path: '/v1/admin/sales/{id}/queue',
    summary: "A queue's entries by state, in all and for each item",
    replies: { 200: QueueReport },
    problems: NO_QUEUE,
  },
  async ({ services, params }) => {
    const summary = await reportQueue(services.database, params.id);
    if (summary?.waiting) services.queue.offers.makeInBackground(params.id);
    return summary;
  },
);

export const entries = route(
  {
    ...ofASale,
    method: 'get',
    path: '/v1/admin/sales/{id}/entries',
    summary: "List or export a queue's entries, in order of arrival",
    description: 'With `Accept: text/csv` it sends them all.',
    staff: 'support',
    query: PageOrPart,
    replies: { 200: { 'application/json': pageOf(EntryRecord), 'text/csv': z.string() } },
    problems: { ...NO_QUEUE, ...TOO_LARGE },
  },
  async (call) => {
    const { services, params, query } = call;
    const page = await entriesOfSale(services.database, params.id, query);
    if (page === undefined) return call.refuse('not_found');
    return wantsCsv(call) ? sendCsv(call, 'entries', entryExport(params.id)) : call.json(200, page);
  },
);

export const entry = route(
  {
    ...ofASale,
    method: 'get',
    path: '/v1/admin/entries/{id}',
    summary: 'An entry, with its place in the order of service',
    description: 'It ranks the whole queue, so do not poll it. Naming its shopper spares a search of all entries.',
    staff: 'support',
    query: z.object({ shopperId: Name.optional() }),
    replies: { 200: PlacedEntry },
    problems: { not_found: [404, 'There is no such entry.'] },
  },
  ({ services, params, query }) => placedEntry(services.database, params.id, query.shopperId),
);

/** The three routes of a sale's list of shoppers. */
function routesOfList<const Path extends string>(list: ShopperList, path: Path, effect: string) {
  const aList = { ...ofASale, path, problems: NO_SALE } as const;
  const add = route(
    {
      ...aList,
      method: 'post',
      summary: `Add shoppers to a sale's ${list}`,
      description: `${effect} Send a longer list in parts. Safe to repeat.`,
      body: z.strictObject({ shopperIds: z.array(Name).min(1).max(10_000) }),
      maxBodyBytes: 4 * 2 ** 20,
      replies: { 200: z.object({ added: z.int() }) },
    },
    async ({ services, params, body, json, refuse }) => {
      const added = await addToList(services.database, list, params.id, body.shopperIds);
      return added === undefined ? refuse('not_found') : json(200, { added });
    },
  );
  const count = route(
    {
      ...aList,
      method: 'get',
      summary: `Count the shoppers on a sale's ${list}, or look for one`,
      staff: 'support',
      query: OneOrAll,
      replies: { 200: z.object({ shoppers: z.int() }) },
    },
    async ({ services, params, query, json, refuse }) => {
      const shoppers = await sizeOfList(services.database, list, params.id, query.shopperId);
      return shoppers === undefined ? refuse('not_found') : json(200, { shoppers });
    },
  );
  const remove = route(
    {
      ...aList,
      method: 'delete',
      summary: `Empty a sale's ${list}, or take one shopper off it`,
      description: 'No entry or hold changes.',
      query: OneOrAll,
      replies: { 204: null },
    },
    async ({ services, params, query, send, refuse }) => {
      const removed = await removeFromList(services.database, list, params.id, query.shopperId);
      return removed === undefined ? refuse('not_found') : send(204, null);
    },
  );
  return [add, count, remove];
}

export const adminQueueRoutes = [
  ...routesOfList('allowlist', '/v1/admin/sales/{id}/allowlist', 'It counts once `eligibility.allowlist` is true.'),
  ...routesOfList('denylist', '/v1/admin/sales/{id}/denylist', 'It withdraws their entries and unpaid offers.'),
];
