import * as z from 'zod';
import { eraseShopper } from '../../../../shared/operations/erasure.ts';
import { Name } from '../../../../shared/runtime/fields.ts';
import { type Call, type RouteSpec, route } from '../../../http/route.ts';
import type { Erasure } from '../../feature.ts';
import { ALL_FEATURES } from '../../features.ts';

export const tag = 'Operations';
const Who = z.object({ shopperId: Name });

const How = z.object({
  leaderboards: z.enum(['remove', 'keep']).default('remove').meta({
    description: "`keep` if the members of your boards are not shoppers, and one might have this one's id.",
  }),
});

const erasing = {
  method: 'delete',
  description:
    'Their holds and entries end, and their orders stay under an alias, with no details. It cannot be undone. ' +
    '`Erased-Records` counts those holds and entries: an unknown shopper is no error. After a 503, repeat it.',
  access: 'admin',
  audit: { target: 'shoppers' },
  replies: { 204: null },
} as const;

async function erase({ services, send }: Call<RouteSpec>, erasure: Erasure): Promise<Response> {
  await services.loadAll();
  const parts = ALL_FEATURES.flatMap(({ eraseRows }) => eraseRows ?? []);
  const records = await eraseShopper(services, erasure.shopperId, parts);
  for (const feature of ALL_FEATURES) await feature.erase?.(services, erasure);
  return send(204, null, { 'Erased-Records': String(records) });
}

export const byPath = route(
  { ...erasing, path: '/v1/admin/shoppers/{shopperId}', summary: 'Erase a shopper', params: Who, query: How },
  (call) => erase(call, { ...call.params, ...call.query }),
);

export const byQuery = route(
  {
    ...erasing,
    path: '/v1/admin/shoppers',
    summary: 'Erase a shopper, even one whose id no path can hold',
    query: Who.extend(How.shape),
  },
  (call) => erase(call, call.query),
);
