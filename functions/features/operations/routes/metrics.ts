import * as z from 'zod';
import { toPrometheus } from '../../../../shared/metrics/prometheus.ts';
import { History, Vitals } from '../../../../shared/metrics/vitals-schema.ts';
import { recentHolds } from '../../../../shared/operations/recent-holds.ts';
import { ignoreOutage } from '../../../../shared/runtime/fault.ts';
import { commandsProcessed } from '../../../diagnostics/redis-checks.ts';
import { route } from '../../../http/route.ts';
import { lastRun } from '../../../scheduled/heartbeat.ts';
import type { Services } from '../../../services.ts';

export const tag = 'Metrics';
const common = { method: 'get', access: 'admin' } as const;

/** It answers with Redis down too, which is when an operator looks. */
async function readVitals(services: Services, isWatching = false): Promise<Vitals> {
  const { counters, caches, redis, database } = services;
  const [fleet, replayLagMs, run] = await Promise.all([
    counters.flush(isWatching).catch(ignoreOutage),
    caches.replayLagMs().catch(ignoreOutage),
    lastRun(services).then((run) => run ?? null, ignoreOutage),
  ]);
  const read = { totals: fleet, replayLagMs, lastRun: run };
  return {
    totals: fleet ? { atMs: fleet.atMs, sinceMs: fleet.sinceMs, counts: fleet.counts } : null,
    history: fleet?.history ?? [],
    breakersOpen: {
      redis: redis.guards.some(({ isOpen }) => isOpen),
      postgres: fleet?.isDatabaseBreakerOpen ?? database.guard.isOpen,
    },
    replayLagMs: replayLagMs ?? null,
    lastRun: run ?? null,
    unknown: (['totals', 'replayLagMs', 'lastRun'] as const).filter((field) => read[field] === undefined),
  };
}

export const prometheus = route(
  {
    ...common,
    path: '/v1/admin/metrics',
    summary: "The fleet's counters, for Prometheus",
    description: 'Any instance answers for all of them, so scrape one address.',
    replies: { 200: { 'text/plain': z.string() } },
  },
  async ({ services, send }) => {
    const { totals, breakersOpen, replayLagMs, lastRun } = await readVitals(services);
    const ofFeatures = await Promise.all(services.features.map(({ gauges }) => gauges?.(services) ?? []));
    const gauges = {
      redis_up: Number(totals !== null),
      'breaker_open{store="redis"}': Number(breakersOpen.redis),
      'breaker_open{store="postgres"}': Number(breakersOpen.postgres),
      replay_lag_seconds: replayLagMs === null ? undefined : replayLagMs / 1000,
      cron_last_run_timestamp_seconds: lastRun ? Date.parse(lastRun.finishedAt) / 1000 : undefined,
      cron_last_run_ok: lastRun ? Number(lastRun.ok) : undefined,
      ...Object.fromEntries(ofFeatures.flat()),
    };
    const counters = totals && {
      ...totals.counts,
      redis_commands: await commandsProcessed(services.redis).catch(ignoreOutage),
    };
    const text = toPrometheus('counter', counters ?? {}) + toPrometheus('gauge', gauges);
    return send(200, text, { 'Content-Type': 'text/plain; version=0.0.4; charset=utf-8' });
  },
);

const After = z.object({
  afterMs: z.coerce.number().int().min(0).max(1e14).default(0).meta({ description: 'Leaves out older history.' }),
});

export const vitals = route(
  {
    ...common,
    path: '/v1/admin/vitals',
    summary: 'The same figures as JSON, with their recent history',
    description: 'While this is being called, instances report their counters every 2 s in place of every 30 s.',
    query: After,
    replies: { 200: Vitals },
  },
  async ({ services, query }) => {
    const { history, ...present } = await readVitals(services, true);
    return { ...present, history: history.filter(({ atMs }) => atMs > query.afterMs) };
  },
);

export const holds = route(
  {
    ...common,
    path: '/v1/admin/vitals/holds',
    summary: 'The holds and offers of the last five minutes, from PostgreSQL',
    query: After,
    replies: { 200: z.object({ history: History }) },
  },
  async ({ services, query }) => ({ history: await recentHolds(services.database, query.afterMs) }),
);
