import * as z from 'zod';
import { Cart, Line, MAX_QUANTITY } from '../../../../shared/storefront/carts/cart-schema.ts';
import { MAX_LINES } from '../../../../shared/storefront/carts/carts.ts';
import { CACHE_STATUS } from '../../../http/cached-reads.ts';
import { IdempotencyHeaders, KEY_REUSED, replayHeaders } from '../../../http/fields.ts';
import { type Call, type RouteSpec, route } from '../../../http/route.ts';

export const tag = 'Carts';
const LINE = '/v1/cart/lines/{productId}/{variantId}';

const LineParams = z.object(Line.omit({ quantity: true }).shape);

const PROBLEMS = {
  unknown_variant: [404, 'The catalogue has no such active product, or the product has no such variant.'],
  cart_full: [409, `A cart has ${MAX_LINES} lines at most.`],
  quantity_too_large: [409, `A line has ${MAX_QUANTITY} units at most.`],
  ...KEY_REUSED,
} as const;

const carts = { access: 'shopper', session: 'in script', replies: { 200: Cart } } as const;

interface Changing extends Pick<Call<RouteSpec & typeof carts>, 'services' | 'shopper' | 'readOptions' | 'json'> {
  refuse(code: keyof typeof PROBLEMS): Response;
}

async function change(call: Changing, line: Line, idempotencyKey?: string): Promise<Response> {
  const { services, shopper, readOptions, json, refuse } = call;
  const changed = await services.storefront.carts.change(shopper, line, readOptions, idempotencyKey);
  if (!('cart' in changed)) return refuse(changed.outcome);
  return json(200, changed.cart, { 'Cache-Status': CACHE_STATUS[changed.tier], ...replayHeaders(changed.outcome) });
}

export const read = route(
  {
    ...carts,
    method: 'get',
    path: '/v1/cart',
    summary: "Read the shopper's cart",
    description: "Titles and prices are the catalogue's present ones. A cart reserves no stock.",
  },
  async ({ services, shopper, readOptions, json }) => {
    const { cart, tier } = await services.storefront.carts.read(shopper, readOptions);
    return json(200, cart, { 'Cache-Status': CACHE_STATUS[tier] });
  },
);

export const add = route(
  {
    ...carts,
    method: 'post',
    path: '/v1/cart/lines',
    summary: 'Add units to a line',
    headers: IdempotencyHeaders,
    body: Line,
    problems: PROBLEMS,
  },
  (call) => change(call, call.body, call.headers['Idempotency-Key']),
);

export const set = route(
  {
    ...carts,
    method: 'put',
    path: LINE,
    summary: "Set a line's quantity",
    description: 'A quantity of 0 removes the line.',
    params: LineParams,
    body: z.strictObject({ quantity: z.int().min(0).max(MAX_QUANTITY) }),
    problems: { unknown_variant: PROBLEMS.unknown_variant, cart_full: PROBLEMS.cart_full },
  },
  (call) => change(call, { ...call.params, ...call.body }),
);

export const remove = route(
  { ...carts, method: 'delete', path: LINE, summary: 'Remove a line', params: LineParams },
  (call) => change(call, { ...call.params, quantity: 0 }),
);

export const clear = route(
  { ...carts, method: 'delete', path: '/v1/cart', summary: 'Empty the cart', replies: { 204: null } },
  ({ services, shopper }) => services.storefront.carts.clear(shopper),
);
