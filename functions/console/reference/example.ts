import type { RouteSpec } from '../../http/contract.ts';
import type { Schema } from './schemas.ts';
import { FIRST_STEPS } from './setup.ts';

export type Content = Record<string, { schema: Schema }>;

export interface Operation {
  summary: string;
  description?: string;
  security: Record<string, unknown>[];
  parameters?: { name: string; in: string; required?: boolean; schema: Schema }[];
  requestBody?: { content: Content };
  responses: Record<string, { description: string; content?: Content }>;
}

export interface Endpoint {
  spec: RouteSpec;
  operation: Operation;
}

/** The document's named schemas. */
export type Schemas = Record<string, Schema>;

const CREDENTIALS: Record<string, string> = {
  adminKey: '$ADMIN_KEY',
  serverKey: '$SERVER_KEY',
  shopperToken: '$TOKEN',
};

const PRODUCT = 'storm-jacket';
const REFUND = { lines: [{ itemId: 'jacket-m', quantity: 1 }], restock: true };

/** For a route that needs one of its optional parameters. */
const QUERIES: Record<string, string[]> = { 'get /v1/admin/payments': ['shopperId=shopper-7'] };

/** By a field's name, by the part of a path before it, or by the route for a whole body. */
const SAMPLES: Record<string, unknown> = {
  'patch /v1/admin/sales/{id}': { holdSeconds: 600 },
  'post /v1/admin/changes': { op: 'u', source: { schema: 'breakwater', table: 'products' }, after: { id: PRODUCT } },
  'post /v1/admin/imports': 'id,title,price,currency\nwool-cap,Wool cap,19.00,USD',
  'post /v1/admin/invalidations': { cache: 'catalog.products', keys: [PRODUCT] },
  'post /v1/orders/{id}/refunds': REFUND,
  'post /v1/orders/{id}/refunds/preview': REFUND,
  'put /v1/admin/webhooks/{id}': { url: '$URL/hooks', events: ['order.disputed'] },
  'Idempotency-Key': '$RANDOM$RANDOM',
  'admin/entries': '$ENTRY',
  'admin/keys': '$KEY',
  'admin/shoppers': 'shopper-8',
  'v1/orders': '$ORDER',
  'v1/refunds-due': '$DUE',
  'v1/reservations': '$HOLD',
  cache: 'catalog.products',
  currency: 'USD',
  endsAt: '2099-03-01T11:00:00Z',
  ids: PRODUCT,
  itemId: 'jacket-m',
  items: [{ id: 'jacket-m', productId: PRODUCT, variantId: 'm', price: 14900, initialStock: 100 }],
  leaseId: 'lease-1',
  member: 'ada',
  module: 'banner',
  name: '$NAME',
  names: ['$NAME'],
  owner: 'me',
  paymentRef: '$NAME',
  price: 14900,
  productId: PRODUCT,
  reason: 'A recount',
  shopperId: 'shopper-7',
  shopperIds: ['shopper-7'],
  signature: '$RECEIPT',
  ticket: '$TICKET',
  title: 'Storm jacket',
  ttlMs: 30_000,
  variantId: 'm',
};

/** What sets it up, and a `curl` command with what the route requires. Undefined for what only Stripe can send. */
export function exampleRequest({ spec: { method, path }, operation }: Endpoint, schemas: Schemas): string | undefined {
  if (path.includes('/stripe/')) return undefined;
  const { parameters = [], requestBody, security } = operation;
  const route = `${method} ${path}`;
  const step = FIRST_STEPS.find(([pattern]) => pattern.test(route))?.[1];
  const requiredIn = (place: string): string[][] =>
    parameters
      .filter((one) => one.in === place && one.required)
      .map(({ name, schema }) => [name, String(sampleOf(schema, name, schemas))]);
  const address = path.replace(/(?<=([^/]+\/[^/]+)\/)\{(\w+)\}/g, (_, before, name) =>
    String(SAMPLES[before] ?? SAMPLES[name] ?? (step ? '$NAME' : PRODUCT)),
  );
  const query = QUERIES[route] ?? requiredIn('query').map((pair) => pair.join('='));
  const credential = step === 'new_guest' ? '$GUEST' : CREDENTIALS[security.flatMap(Object.keys)[0] ?? ''];
  const command = [
    `curl ${method === 'get' ? '' : `-X ${method.toUpperCase()} `}"$URL${address}${query.length > 0 ? `?${query.join('&')}` : ''}"`,
    ...(credential ? [`-H "Authorization: Bearer ${credential}"`] : []),
    ...requiredIn('header').map(([name, value]) => `-H "${name}: ${value}"`),
    ...bodyFlags(requestBody?.content ?? {}, route, schemas),
  ].join(' \\\n  ');
  return [credential === '$TOKEN' && 'new_token', step, command].filter(Boolean).join('\n');
}

function bodyFlags(content: Content, route: string, schemas: Schemas): string[] {
  const [first] = Object.entries(content);
  if (!first) return [];
  const [type, { schema }] = first;
  const sample = sampleOf(schema, route, schemas);
  const text = typeof sample === 'string' ? sample : JSON.stringify(sample).replaceAll("'", '\\u0027');
  return [`-H "Content-Type: ${type}"`, `-d '${text.replace(/\$[A-Z]+/g, "'$&'")}'`];
}

function sampleOf(schema: Schema, name: string, schemas: Schemas): unknown {
  const inner = schemas[schema.$ref?.split('/').at(-1) ?? ''] ?? (schema.anyOf ?? schema.oneOf ?? schema.allOf)?.[0];
  const given = schema.example ?? schema.const ?? schema.enum?.[0] ?? SAMPLES[name];
  if (given !== undefined) return given;
  if (inner) return sampleOf(inner, name, schemas);

  const { type, items = {}, properties = {}, required = [], minimum = 1, format } = schema;
  switch ([type].flat()[0]) {
    case 'object':
      return Object.fromEntries(required.map((field) => [field, sampleOf(properties[field] ?? {}, field, schemas)]));
    case 'array':
      return [sampleOf(items, name, schemas)];
    case 'integer':
    case 'number':
      return Math.max(1, minimum);
    case 'boolean':
      return true;
    default:
      return format === 'date-time' ? '2099-03-01T10:00:00Z' : `my-${/(\w+?)s?\W*$/.exec(name)?.[1]?.toLowerCase()}`;
  }
}
