import type { Context } from 'hono';
import * as z from 'zod';
import type { SaleAdmin, Steering } from '../../../../shared/sales/sale-admin.ts';
import { patched, Sale, SaleInput, SalePatch, StockChange } from '../../../../shared/sales/sale-schema.ts';
import type { Sales } from '../../../../shared/sales/sales.ts';
import {
  IdempotencyHeaders,
  IdParams,
  KEY_REUSED,
  RevisionHeader,
  replayHeaders,
  STALE_REVISION,
} from '../../../http/fields.ts';
import { prefixOf } from '../../../http/prefix.ts';
import { Problem } from '../../../http/problems.ts';
import { check, type Route, route } from '../../../http/route.ts';
import { NO_SALE, refuseWith, UNKNOWN_ITEM } from '../sale-terms.ts';

export const tag = 'Sales';
const aSale = { access: 'admin', params: IdParams } as const;

const MAX_TERMS_BYTES = 2 ** 20;

const DryRun = z.object({
  dryRun: z.stringbool().default(false).meta({ description: 'Answer as usual, and change nothing.' }),
});

const BAD_TERMS = {
  unsafe_edit: [409, 'The change would break holds or orders that exist. The detail says how.'],
  unknown_product: [422, 'An item names a product or a variant that the catalogue does not have.'],
} as const;

/** Nobody could enter such a queue, and the shop would find that out only when it opened. */
function refuseUnusableQueue(sales: Sales, { queue }: SalePatch): void {
  if (!queue) return;
  const detail = sales.queue ? sales.queue.problemWith(queue) : 'queue: this app has no queues';
  if (detail !== undefined) throw new Problem(422, 'invalid_input', detail, { errors: [detail] });
}

/** A guest's link needs this deployment's address, and only an admin's request can be believed about it. */
function withAddress(c: Context, terms: SaleInput): SaleInput & { savedThrough?: string } {
  return terms.guests ? { ...terms, savedThrough: new URL(c.req.url).origin + prefixOf(c) } : terms;
}

export const save = route(
  {
    ...aSale,
    method: 'put',
    path: '/v1/admin/sales/{id}',
    summary: 'Create a sale, or replace its terms',
    description:
      'Sending it again never resets stock. Holds keep the price and the expiry that they were given. With ' +
      '`If-None-Match: *` it only creates, and a repeat with the same terms and `Idempotency-Key` is 201 again.',
    headers: IdempotencyHeaders.partial().extend({ 'If-None-Match': z.literal('*').optional() }),
    query: DryRun,
    body: SaleInput,
    maxBodyBytes: MAX_TERMS_BYTES,
    replies: { 200: Sale, 201: Sale },
    problems: { ...BAD_TERMS, sale_exists: [412, 'Another sale has this id.'] },
  },
  async ({ c, services: { sales }, params: { id }, query, headers, body, json, refuse }) => {
    refuseUnusableQueue(sales, body);
    const createKey = headers['If-None-Match'] && (headers['Idempotency-Key'] ?? '');
    const result = await sales.admin.save(id, withAddress(c, body), { ...query, createKey });
    if (!('sale' in result)) return refuseWith(refuse, result);
    return json(result.outcome === 'saved' ? 200 : 201, result.sale, replayHeaders(result.outcome));
  },
);

export const edit = route(
  {
    ...aSale,
    method: 'patch',
    path: '/v1/admin/sales/{id}',
    summary: "Change some of a sale's terms",
    description:
      'Each field that is sent replaces that term whole, `items` too, but `queue` and `eligibility` are merged.',
    headers: z.object(RevisionHeader),
    query: DryRun,
    body: SalePatch,
    maxBodyBytes: MAX_TERMS_BYTES,
    replies: { 200: Sale },
    problems: { ...NO_SALE, ...BAD_TERMS, ...STALE_REVISION },
  },
  async ({ c, services, params, query, headers, body, json, refuse }) => {
    refuseUnusableQueue(services.sales, body);
    const change = (sale: Sale): SaleInput => withAddress(c, check(SaleInput, patched(sale, body), 'body'));
    const result = await services.sales.admin.edit(params.id, change, { ...query, ifMatch: headers['If-Match'] });
    return 'sale' in result ? json(200, result.sale) : refuseWith(refuse, result);
  },
);

export const adjustStock = route(
  {
    ...aSale,
    method: 'post',
    path: '/v1/admin/sales/{id}/stock',
    summary: "Add to an item's stock, or cut it",
    headers: IdempotencyHeaders,
    body: StockChange,
    replies: { 200: Sale },
    problems: {
      ...NO_SALE,
      ...KEY_REUSED,
      ...UNKNOWN_ITEM,
      cut_too_large: [409, 'Units that are held or sold cannot be cut. `removable` says how many can.'],
      stock_too_large: [409, 'An item can have 1,000,000,000 units at most.'],
    },
  },
  async ({ services, params, headers, body, json, refuse }) => {
    const result = await services.sales.admin.adjustStock(params.id, headers['Idempotency-Key'], body);
    if (!('sale' in result)) return refuseWith(refuse, result);
    return json(200, result.sale, replayHeaders(result.outcome));
  },
);

const steered = { ...aSale, method: 'post', replies: { 200: Sale }, problems: NO_SALE } as const;

function steering<Path extends string>(
  path: Path,
  summary: string,
  steer: (admin: SaleAdmin, id: string) => Promise<Steering>,
): Route<typeof steered & { path: Path; summary: string }> {
  return route({ ...steered, path, summary }, async ({ services, params, json, refuse }) => {
    const result = await steer(services.sales.admin, params.id);
    return 'sale' in result ? json(200, result.sale) : refuseWith(refuse, result);
  });
}

export const remove = route(
  {
    ...aSale,
    method: 'delete',
    path: '/v1/admin/sales/{id}',
    summary: 'Delete a rehearsal, or a sale that never had a hold',
    replies: { 204: null },
    problems: {
      ...NO_SALE,
      sale_in_use: [409, 'Entries wait for the sale, or it has had a hold. Pause or end it instead.'],
    },
  },
  async ({ services, params, send, refuse }) => {
    const { outcome } = await services.sales.admin.delete(params.id);
    return outcome === 'deleted' ? send(204, null) : refuse(outcome);
  },
);

export const adminSaleRoutes = [
  steering('/v1/admin/sales/{id}/pause', 'Stop taking holds; those that exist can still be paid', (admin, id) =>
    admin.setPaused(id, true),
  ),
  steering('/v1/admin/sales/{id}/resume', 'Take holds again', (admin, id) => admin.setPaused(id, false)),
  steering('/v1/admin/sales/{id}/end', 'End a sale now; its holds can still be paid', (admin, id) => admin.end(id)),
];
