import * as z from 'zod';
import { eraseShopper, removeFromBoards } from '../../shared/operations/erasure.ts';
import { Name } from '../../shared/runtime/fields.ts';
import { type Route, route } from '../http/route.ts';

export const erasureRoute: Route = route(
  {
    method: 'delete',
    path: '/v1/admin/shoppers/{shopperId}',
    tag: 'Operations',
    summary: 'Erase a shopper',
    description:
      'Their holds and entries end, and their orders stay under an alias, with no details. It cannot be undone. ' +
      'An unknown shopper is no error. After a 503, repeat it.',
    access: 'admin',
    audit: { target: 'shoppers' },
    params: z.object({ shopperId: Name }),
    query: z.object({
      leaderboards: z.enum(['remove', 'keep']).default('remove').meta({
        description: "`keep` if the members of your boards are not shoppers, and one might have this one's id.",
      }),
    }),
    replies: { 204: null },
  },
  async ({ services, params, query, send }) => {
    await eraseShopper(services, params.shopperId);
    if (query.leaderboards === 'remove') await removeFromBoards(services, params.shopperId);
    return send(204, null);
  },
);
