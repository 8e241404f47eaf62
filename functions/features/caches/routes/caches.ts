import * as z from 'zod';
import { CACHE_NAME } from '../../../../shared/cache/names.ts';
import { route } from '../../../http/route.ts';

export const tag = 'Caches';
const common = { access: 'admin' } as const;

const Text = z
  .string()
  .max(1024)
  .regex(/^[^\0]*$/, 'must have no NUL');
const NamedKey = z.object({ cache: z.string().regex(CACHE_NAME), key: Text.max(512) });

export const status = route(
  {
    ...common,
    method: 'get',
    path: '/v1/admin/caches',
    summary: 'The caches, their hot and pinned keys, and the replay lag',
    replies: {
      200: z.object({
        names: z.array(z.string()),
        memoryBytes: z.int().meta({ description: 'On the instance that answered.' }),
        replayLagMs: z.int().nullable(),
        hot: z.array(NamedKey.extend({ hits: z.int() })),
        pinned: z.array(NamedKey),
      }),
    },
  },
  async ({ services: { caches, loadAll } }) => {
    await loadAll();
    const [replayLagMs, hot, pinned] = await Promise.all([
      caches.replayLagMs(),
      caches.hotKeys.report(100),
      caches.hotKeys.pinned(),
    ]);
    const names = caches.all.map(({ policy }) => policy.name);
    return { names, memoryBytes: caches.memoryBytes, replayLagMs, hot, pinned };
  },
);

const pinPath = { path: '/v1/admin/caches/{cache}/pins/{key}', params: NamedKey, replies: { 204: null } };

export const pin = route(
  {
    ...common,
    ...pinPath,
    method: 'put',
    summary: 'Keep a key warm',
    description: "A product's cache is `catalog.products`, and its key is its id.",
    problems: { not_found: [404, 'There is no such cache.'] },
  },
  async ({ services: { caches, loadAll }, params, refuse }) => {
    await loadAll();
    if (!caches.all.some(({ policy }) => policy.name === params.cache)) return refuse('not_found');
    return caches.hotKeys.pin(params);
  },
);

export const unpin = route(
  { ...common, ...pinPath, method: 'delete', summary: 'Unpin a key' },
  ({ services, params }) => services.caches.hotKeys.unpin(params),
);

export const invalidate = route(
  {
    ...common,
    method: 'post',
    path: '/v1/admin/invalidations',
    summary: 'Invalidate keys, a whole cache, or tags',
    body: z.union(
      [
        z.strictObject({ cache: z.string(), keys: z.array(Text).max(10_000).optional() }),
        z.strictObject({ tags: z.array(Text).max(10_000) }),
      ],
      'must be {cache, keys}, {cache} for all its keys, or {tags}',
    ),
    maxBodyBytes: 2 ** 20,
    replies: { 204: null },
  },
  ({ services: { caches }, body }) =>
    'tags' in body ? caches.invalidateTags(body.tags) : caches.invalidate(body.cache, body.keys ?? null),
);

export const disown = route(
  {
    method: 'post',
    path: '/v1/admin/caches/disown',
    summary: 'Stop trusting everything that is cached',
    description: 'For after a database restore, which changes rows without an invalidation.',
    access: 'admin',
    replies: { 204: null },
  },
  ({ services }) => services.caches.disown(),
);
