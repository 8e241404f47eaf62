import type { RouteSpec } from '../../http/contract.ts';
import type { Schema } from './schemas.ts';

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

/**
 * By a field's name, by the part of a path before `{id}`, or by the route for a body whose fields are all optional.
 * A schema's own `example` comes first.
 */
const SAMPLES: Record<string, unknown> = {
  'patch /v1/admin/sales/{id}': { endsAt: '2030-03-01T12:00:00Z' },
  'post /v1/admin/invalidations': { cache: 'catalog.products', keys: ['storm-jacket'] },
  'post /v1/orders/{id}/refunds': { lines: [{ itemId: 'jacket-m', quantity: 1 }], restock: true },
  'Idempotency-Key': '$(uuidgen)',
  cache: 'catalog.products',
  currency: 'USD',
  startsAt: '2030-03-01T10:00:00Z',
  endsAt: '2030-03-01T11:00:00Z',
  ids: 'storm-jacket',
  initialStock: 100,
  itemId: 'jacket-m',
  items: [{ id: 'jacket-m', productId: 'storm-jacket', variantId: 'm', price: 14900, initialStock: 100 }],
  paymentRef: 'pay-1042',
  price: 14900,
  productId: 'storm-jacket',
  products: 'storm-jacket',
  reason: 'A recount',
  sales: 'demo-drop',
  shopperId: 'shopper-7',
  shopperIds: ['shopper-7'],
  shoppers: 'shopper-7',
  title: 'Storm jacket',
  ttlMs: 30_000,
  url: 'https://shop.example/hooks',
  variantId: 'm',
};

/** A `curl` command with what the route requires, and nothing optional. */
export function exampleRequest({ spec: { method, path }, operation }: Endpoint, schemas: Schemas): string {
  const { parameters = [], requestBody, security } = operation;
  const requiredIn = (place: string): [string, string][] =>
    parameters
      .filter((one) => one.in === place && one.required)
      .map(({ name, schema }) => {
        const collection = new RegExp(`(\\w+)/\\{${name}\\}`).exec(path)?.[1];
        return [name, String(sampleOf(schema, name === 'id' && collection ? collection : name, schemas))];
      });
  const address = requiredIn('path').reduce((text, [name, value]) => text.replace(`{${name}}`, value), path);
  const query = String(new URLSearchParams(requiredIn('query')));
  const credential = CREDENTIALS[security.flatMap(Object.keys)[0] ?? ''];
  return [
    `curl ${method === 'get' ? '' : `-X ${method.toUpperCase()} `}"$URL${address}${query && `?${query}`}"`,
    ...(credential ? [`-H "Authorization: Bearer ${credential}"`] : []),
    ...requiredIn('header').map(([name, value]) => `-H "${name}: ${value}"`),
    ...bodyFlags(requestBody?.content ?? {}, `${method} ${path}`, schemas),
  ].join(' \\\n  ');
}

function bodyFlags(content: Content, route: string, schemas: Schemas): string[] {
  const [first] = Object.entries(content);
  if (!first) return [];
  const [type, { schema }] = first;
  const json = JSON.stringify(sampleOf(schema, route, schemas)).replaceAll("'", '\\u0027');
  return [`-H "Content-Type: ${type}"`, schema.type === 'string' ? '--data-binary @FILE' : `-d '${json}'`];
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
      return format === 'date-time' ? SAMPLES.startsAt : `my-${/(\w+?)s?\W*$/.exec(name)?.[1]?.toLowerCase()}`;
  }
}
