// No caller without a key can make PostgreSQL work in step with their requests, whatever they vary.
import { afterAll, expect, test } from 'vitest';
import { addProduct, termsOf } from '../sales/sale-kit.ts';
import { createInstance } from '../support/instance.ts';
import { PATIENT, startStores } from '../support/stores.ts';

const REQUESTS = 200;
const SHOPPER_LIMIT = 20;
// A copy lasts about a second, so a slow machine rightly loads it more often.
const [FIXED_STATEMENTS, STATEMENTS_PER_SECOND] = [12, 4];

const stores = await startStores();
afterAll(stores.stop);

const setUp = createInstance(stores, PATIENT);
await addProduct(stores, 'known');
await setUp.admin.put('/v1/admin/sales/known', termsOf({ productId: 'known', stock: { known: 1 } }));
await setUp.admin.put('/v1/admin/sales/queued', termsOf({ productId: 'known', stock: { known: 1 }, queue: {} }));
await setUp.admin.post('/v1/admin/jobs/run');
const document = (await setUp.public.get('/openapi.json')).body;

const uuid = (n: number) => `00000000-0000-4000-8000-${String(n).padStart(12, '0')}`;
const texts = (n: number) => ['known', 'queued', `unknown-${n}`, uuid(n), String(n), `${n}_a`, `${1e12 + n}_a`];

/** The nth value for a schema. Among texts it takes turns at those that fit, names that exist and names that do not. */
function sampleOf(schema, n: number) {
  if (schema.$ref) return sampleOf(document.components.schemas[schema.$ref.split('/').at(-1)], n);
  const choices = schema.enum ?? (schema.anyOf ?? schema.oneOf)?.map((one) => sampleOf(one, n));
  if (choices) return choices[n % choices.length];
  if (schema.type === 'array') return [sampleOf(schema.items, n)];
  if (schema.type === 'boolean') return n % 2 === 0;
  if (schema.type === 'object') {
    return Object.fromEntries((schema.required ?? []).map((name) => [name, sampleOf(schema.properties[name], n)]));
  }
  if (/integer|number/.test(schema.type))
    return Math.min(Math.max(1 + (n % 80), schema.minimum ?? 0), schema.maximum ?? 80);
  if (schema.format === 'date') return new Date(n * 86_400_000).toISOString().slice(0, 10);
  const fitting = texts(n).filter((text) => new RegExp(schema.pattern ?? '').test(text));
  return fitting[n % fitting.length] ?? '';
}

function requestOf({ path, operation }, n: number) {
  const [query, headers] = [new URLSearchParams(), {}];
  let url = path;
  for (const [index, { name, in: place, required, schema }] of (operation.parameters ?? []).entries()) {
    if (place === 'path') url = url.replace(`{${name}}`, sampleOf(schema, n));
    else if (place === 'header' && required) headers[name] = `key-${n}`;
    else if (place === 'query' && (required || (n >> index) % 2 === 1)) query.set(name, sampleOf(schema, n));
  }
  const body = operation.requestBody?.content['application/json']?.schema;
  return { url: `${url}?${query}`, headers, body: body && sampleOf(body, n) };
}

const operations = Object.entries(document.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => ({ method: method.toUpperCase(), path, operation })),
);
const isPublic = ({ operation }) => operation.security.length === 0;
const isShoppers = ({ operation }) => operation.security.some((scheme) => 'shopperToken' in scheme);

async function statementsBeyondUpkeep(app, caller, route) {
  const [meter, startedAt] = [await stores.meter(), Date.now()];
  for (let n = 0; n < REQUESTS; n++) {
    const { url, headers, body } = requestOf(route, n);
    const reply = await caller.request(route.method, url, body, headers);
    expect(reply.status, `${url}: ${reply.text}`).toBeLessThan(500);
    await app.settled();
  }
  return meter.statements.length - (STATEMENTS_PER_SECOND * (Date.now() - startedAt)) / 1000;
}

test.each(operations.filter(isPublic))('$method $path costs a few statements, under no rate limit', async (route) => {
  const app = createInstance(stores, { ...PATIENT, BREAKWATER_COSTLY_READS_PER_MINUTE: '1000000' });
  expect(await statementsBeyondUpkeep(app, app.public, route)).toBeLessThanOrEqual(FIXED_STATEMENTS);
});

test.each(operations.filter(isShoppers))("$method $path costs no more than the shopper's limit", async (route) => {
  const limit = String(SHOPPER_LIMIT);
  const limits = { BREAKWATER_COSTLY_READS_PER_MINUTE: limit, BREAKWATER_WRITES_PER_MINUTE: limit };
  const app = createInstance(stores, { ...PATIENT, ...limits });
  const { token } = (await app.server.post('/v1/sessions', { shopperId: route.method + route.path })).body;
  // The requests may span two minutes, each with its limit, and a write may take two statements.
  expect(await statementsBeyondUpkeep(app, app.withToken(token), route)).toBeLessThanOrEqual(
    4 * SHOPPER_LIMIT + FIXED_STATEMENTS,
  );
});
