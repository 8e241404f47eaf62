import * as z from 'zod';
import { diagnose } from '../../../diagnostics/diagnose.ts';
import { route } from '../../../http/route.ts';

export const tag = 'Service';

const Finding = z.object({
  check: z.string(),
  status: z.enum(['ok', 'warning', 'failed']),
  detail: z.string(),
  remedy: z.string().optional(),
});

export const diagnostics = route(
  {
    method: 'get',
    path: '/v1/admin/diagnostics',
    summary: 'Check both stores from this instance',
    description:
      'What `breakwater doctor` prints. It is 200 whatever the findings. `instances` is the size of the largest fleet.',
    access: 'admin',
    query: z.object({ instances: z.coerce.number().int().min(1).max(100_000).optional() }),
    replies: { 200: z.object({ findings: z.array(Finding) }) },
  },
  async ({ services, query }) => ({ findings: await diagnose(services, query.instances) }),
);
