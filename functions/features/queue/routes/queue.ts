import * as z from 'zod';
import { Place } from '../../../../shared/queue/entry-schema.ts';
import { placeOf } from '../../../../shared/queue/place.ts';
import { BLOCK_ROWS } from '../../../../shared/queue/public-draws.ts';
import { Draw, PublicOffer } from '../../../../shared/queue/report-schema.ts';
import { sha256Hex } from '../../../../shared/runtime/signer.ts';
import { andThen } from '../../../../shared/runtime/soon.ts';
import { POLLED } from '../../../http/cached-reads.ts';
import { IdParams, NumberedPage, pageOf } from '../../../http/fields.ts';
import { route } from '../../../http/route.ts';

export const tag = 'Queue';

export const NO_QUEUE = { not_found: [404, 'There is no such sale, or it has no queue.'] } as const;

const ofASale = { method: 'get', access: 'public', params: IdParams, problems: NO_QUEUE } as const;

const LongPage = NumberedPage.extend({ limit: z.coerce.number().int().min(1).max(BLOCK_ROWS).default(1000) });

export const place = route(
  {
    ...ofASale,
    path: '/v1/sales/{id}/queue',
    summary: "A ticket's place in line",
    description: "Worked out from the sale's status, so it costs the stores nothing of its own.",
    limit: 'none',
    query: z.object({ ticket: z.string().max(4096) }),
    replies: { 200: Place },
    problems: { ...NO_QUEUE, bad_ticket: [400, 'This is no ticket for this sale. Read the entry for a new one.'] },
  },
  ({ services, params, query, json, refuse }) => {
    const ticket = services.queue.tickets.read(params.id, query.ticket);
    if (ticket === undefined) return refuse('bad_ticket');
    return andThen(services.sales.public.record(params.id), (status) => {
      if (status === undefined) return refuse('not_found');
      return andThen(placeOf(ticket, status.sale, status.serverTime, sha256Hex), (found) =>
        found === undefined ? refuse('bad_ticket') : json(200, found, status.tier === 'stale' ? undefined : POLLED),
      );
    });
  },
);

export const draw = route(
  {
    ...ofASale,
    path: '/v1/sales/{id}/draw',
    summary: 'The commitment to a draw, and then all that is needed to repeat it',
    limit: 'misses',
    query: LongPage,
    replies: { 200: Draw },
  },
  async ({ services, params, query, readOptions, json, refuse }) => {
    const status = await services.sales.public.record(params.id);
    const queue = status?.sale.queue;
    if (!status || !queue) return refuse('not_found');
    const { commitment } = queue;
    if (queue.drawnAt === null && status.serverTime < status.sale.startsAt) return json(200, { commitment }, POLLED);
    const made = await services.queue.draws.draw({ ...query, saleId: params.id, queue }, readOptions);
    return json(200, made ?? { commitment }, POLLED);
  },
);

export const offers = route(
  {
    ...ofASale,
    path: '/v1/sales/{id}/draw/offers',
    summary: 'The offers so far, in the order in which they were made',
    limit: 'misses',
    query: LongPage,
    replies: { 200: pageOf(PublicOffer) },
  },
  async ({ services, params, query, readOptions, json, refuse }) => {
    const queue = (await services.sales.public.record(params.id))?.sale.queue;
    if (!queue) return refuse('not_found');
    const { draws } = services.queue;
    return json(200, await draws.offers({ ...query, saleId: params.id, queue }, readOptions), POLLED);
  },
);
