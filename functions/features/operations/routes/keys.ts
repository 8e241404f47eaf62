import { MAX_KEYS } from '../../../../shared/operations/named-keys.ts';
import { Key, KeyHolder, KeyInput, NewKey } from '../../../../shared/operations/operations-schema.ts';
import { IdParams, pageOf } from '../../../http/fields.ts';
import { route } from '../../../http/route.ts';

export const tag = 'Operations';
const base = { access: 'admin', staff: 'admin', path: '/v1/admin/keys' } as const;

export const create = route(
  {
    ...base,
    method: 'post',
    summary: 'Create a named key',
    description: 'Only its hash is stored. If this reply is lost, revoke the key and create it again.',
    body: KeyInput,
    replies: { 201: NewKey },
    problems: {
      name_taken: [409, 'A key has this name.'],
      too_many_keys: [409, `A shop has ${MAX_KEYS} named keys at most.`],
    },
  },
  async ({ services, body, json, refuse }) => {
    const result = await services.namedKeys.create(body);
    return result.outcome === 'created' ? json(201, result.key) : refuse(result.outcome);
  },
);

export const list = route(
  { ...base, method: 'get', summary: 'List the named keys', replies: { 200: pageOf(Key) } },
  async ({ services }) => ({ items: await services.namedKeys.list(), nextCursor: null }),
);

export const revoke = route(
  {
    ...base,
    method: 'delete',
    path: '/v1/admin/keys/{id}',
    summary: 'Revoke a named key, on every instance within a second',
    params: IdParams,
    replies: { 204: null },
    problems: { not_found: [404, 'There is no such key.'] },
  },
  async ({ services, params, send, refuse }) =>
    (await services.namedKeys.revoke(params.id)) ? send(204, null) : refuse('not_found'),
);

export const whoAmI = route(
  {
    method: 'get',
    path: '/v1/whoami',
    summary: "The name and role of the caller's key",
    access: 'server',
    staff: 'viewer',
    replies: { 200: KeyHolder },
  },
  ({ caller, json }) => json(200, { name: caller.keyName, role: caller.role }),
);
