import * as z from 'zod';
import { Receipt, Standing } from '../../../../shared/drops/drop-schema.ts';
import { newGuestToken } from '../../../../shared/drops/guest-tokens.ts';
import { Entry } from '../../../../shared/queue/entry-schema.ts';
import { isSignedReceipt } from '../../../../shared/sales/receipts.ts';
import { bearerOf } from '../../../http/callers.ts';
import { IdParams } from '../../../http/fields.ts';
import { route } from '../../../http/route.ts';
import { NO_RESERVATION, NO_SALE } from '../../sales/sale-terms.ts';
import { NO_GUESTS } from '../guest-access.ts';

export const tag = "The shopper's page";

export const guest = route(
  {
    method: 'post',
    path: '/v1/sales/{id}/guests',
    summary: 'Become a guest of a sale',
    description: 'The token stands for a new shopper, in this sale alone. It calls no store.',
    access: 'public',
    params: IdParams,
    // A limit by address would let one caller keep their neighbours out.
    limit: 'none',
    replies: { 201: z.object({ token: z.string() }) },
    problems: { ...NO_SALE, forbidden: [403, NO_GUESTS] },
  },
  async ({ services, params, json, refuse }) => {
    const found = await services.sales.public.record(params.id);
    if (found === undefined) return refuse('not_found');
    return found.sale.guests ? json(201, { token: newGuestToken(services.signer, params.id) }) : refuse('forbidden');
  },
);

export const standing = route(
  {
    method: 'get',
    path: '/v1/sales/{id}/standing',
    summary: "The shopper's entry and reservations in a sale",
    description: 'It reads the database. While waiting, poll the sale instead.',
    access: 'shopper',
    params: IdParams,
    replies: { 200: Standing },
  },
  async ({ services, caller, params }) => {
    const own = await services.drops.read(params.id, caller.shopperId);
    return { ...own, isGuest: !!caller.isGuest };
  },
);

export const email = route(
  {
    method: 'put',
    path: '/v1/sales/{id}/entries/current/email',
    summary: "Leave a guest's email address with their entry",
    description: '`entry.offered` then carries it, with a link that resumes the offer. Null takes it off.',
    access: 'shopper',
    params: IdParams,
    body: z.strictObject({
      email: z.email({ pattern: z.regexes.html5Email }).max(254).nullable().meta({ example: 'ann@example.com' }),
    }),
    replies: { 200: Entry },
    problems: {
      not_found: [404, 'The guest has no entry in this sale.'],
      forbidden: [403, 'Only a guest may leave an address. The shop knows those of its own shoppers.'],
    },
  },
  ({ c, services, caller, params: { id }, body, refuse }) => {
    if (!caller.isGuest) return refuse('forbidden');
    // A browser sends no fragment, so the token stays out of logs.
    const path = `/drops/${encodeURIComponent(id)}#guest=${bearerOf(c)}`;
    return services.drops.saveEmail(id, caller.shopperId, body.email, path);
  },
);

export const receipt = route(
  {
    method: 'get',
    path: '/v1/reservations/{id}/receipt',
    summary: 'What became of a hold and its payment',
    description: 'For the page that a payment leads back to, which may not know the shopper. It does not name them.',
    access: 'public',
    params: IdParams,
    query: z.object({ signature: z.string().max(100).meta({ description: "The link's `{RECEIPT}`." }) }),
    replies: { 200: Receipt },
    problems: NO_RESERVATION,
  },
  async ({ services, params, query, refuse }) => {
    if (!isSignedReceipt(services.signer, params.id, query.signature)) return refuse('not_found');
    const hold = await services.sales.reservations.read(params);
    return hold && Receipt.parse(hold);
  },
);
