import type { Context } from 'hono';
import { FleetCounters } from '../../../shared/metrics/fleet-counters.ts';
import { JSON_HEADERS, stamp } from '../../http/reply.ts';
import type { Services } from '../../services.ts';
import type { Feature } from '../feature.ts';
import paths from './routes/*.ts?paths';

type Files =
  typeof import('./routes/keys.ts') | typeof import('./routes/audit-log.ts') | typeof import('./routes/erasure.ts');

export const operations: Feature<undefined, Files> = {
  alwaysOn: true,
  routes: { paths, load: (file) => import(`./routes/${file}.ts`) },
  eagerReads: { '/health': health },
  trials: { counters: async (stores) => void (await new FleetCounters(stores).flush()) },
  prune: (most, { auditLogDays }) => `
    delete from breakwater.audit_log where id = any (array(
      select id from breakwater.audit_log where at < now() - make_interval(days => ${auditLogDays})
      order by at limit ${most} for update skip locked))
    returning 1`,
};

/** It promises to call no store, so it does without `reply`, which may send the counters. */
function health(c: Context, { runtime }: Services): Response {
  return c.body(
    '{"ok":true}',
    200,
    stamp({ ...JSON_HEADERS }, (name) => c.req.header(name), runtime.settings.corsOrigins),
  );
}
