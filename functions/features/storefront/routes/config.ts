import * as z from 'zod';
import { Id } from '../../../../shared/runtime/fields.ts';
import { jsonValue } from '../../../../shared/runtime/json-value.ts';
import { type ConfigReadOptions, MAX_MODULE_KILOBYTES, MAX_MODULES } from '../../../../shared/storefront/config.ts';
import { hasKey } from '../../../http/callers.ts';
import { pageOf } from '../../../http/fields.ts';
import { JSON_HEADERS } from '../../../http/reply.ts';
import { type Call, type RouteSpec, route } from '../../../http/route.ts';
import { cachedHeaders } from '../fields.ts';

export const tag = 'Config';

const Value = jsonValue(64);
const EntryParams = z.object({ module: Id, key: Id });
const Entry = z.object({ ...EntryParams.shape, value: Value, public: z.boolean() }).meta({ id: 'ConfigEntry' });

const reading = {
  method: 'get',
  description: 'Without a key, only what is marked public.',
  access: 'public',
  limit: 'misses',
  problems: { not_found: [404, 'There is no such config, or it needs a key.'] },
} as const;

function optionsFor({ readOptions, caller }: Call<RouteSpec>): ConfigReadOptions {
  return { ...readOptions, seesPrivate: hasKey(caller) };
}

export const readModule = route(
  {
    ...reading,
    path: '/v1/config/{module}',
    summary: "Read a module's values",
    params: z.object({ module: Id }),
    replies: { 200: z.object({ module: Id, values: z.record(z.string(), Value) }) },
  },
  async (call) => {
    const { services, caller, params, send, refuse } = call;
    const { value: values, tier } = await services.storefront.config.values(params.module, optionsFor(call));
    if (values === undefined) return refuse('not_found');
    const body = `{"module":${JSON.stringify(params.module)},"values":${values}}`;
    return send(200, body, { ...JSON_HEADERS, ...cachedHeaders(caller, tier) });
  },
);

export const readEntry = route(
  {
    ...reading,
    path: '/v1/config/{module}/{key}',
    summary: 'Read an entry',
    params: EntryParams,
    replies: { 200: Entry },
  },
  async (call) => {
    const { services, caller, params, json, refuse } = call;
    const { value: entry, tier } = await services.storefront.config.entry(params.module, params.key, optionsFor(call));
    return entry === undefined ? refuse('not_found') : json(200, { ...params, ...entry }, cachedHeaders(caller, tier));
  },
);

export const listModules = route(
  {
    method: 'get',
    path: '/v1/admin/config',
    summary: 'List all modules',
    access: 'admin',
    replies: { 200: pageOf(z.object({ module: Id })) },
  },
  async ({ services }) => {
    const modules = await services.storefront.config.moduleNames();
    return { items: modules.map((module) => ({ module })), nextCursor: null };
  },
);

const writing = { path: '/v1/admin/config/{module}/{key}', access: 'admin', params: EntryParams } as const;

export const save = route(
  {
    ...writing,
    method: 'put',
    summary: 'Create or replace an entry',
    description: 'An entry is private unless this call marks it public.',
    body: z.strictObject({ value: Value, public: z.boolean().default(false) }),
    maxBodyBytes: 256 * 1024,
    replies: { 200: Entry, 201: Entry },
    problems: {
      module_too_large: [409, `A module has ${MAX_MODULE_KILOBYTES} KB at most.`],
      too_many_modules: [409, `A shop has ${MAX_MODULES} modules at most.`],
    },
  },
  async ({ services, params, body, json, refuse }) => {
    const outcome = await services.storefront.config.save(params.module, params.key, body);
    if (outcome !== 'created' && outcome !== 'updated') return refuse(outcome);
    return json(outcome === 'created' ? 201 : 200, { ...params, ...body });
  },
);

export const remove = route(
  { ...writing, method: 'delete', summary: 'Delete an entry', replies: { 204: null } },
  ({ services, params }) => services.storefront.config.delete(params.module, params.key),
);
