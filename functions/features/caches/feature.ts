import type { Services } from '../../services.ts';
import type { Feature } from '../feature.ts';
import paths from './routes/*.ts?paths';

export const caches: Feature = {
  alwaysOn: true,
  routes: { paths, load: (file) => import(`./routes/${file}.ts`) },
  jobs: {
    replayOutbox: { priority: -3, run: replayOutbox },
    warmHotKeys: { run: warmHotKeys },
    pruneOutbox: { run: async ({ caches }) => ({ pruned: await caches.pruneOutbox() }) },
    rebuildBloom: { priority: 2, run: rebuildBloom },
  },
  trials: { cache: async (stores) => (await import('./trial.ts')).tryCache(stores) },
};

/** Under traffic the instances replay every second. This covers the quiet hours. */
async function replayOutbox({ caches }: Services): Promise<object> {
  const lagMs = await caches.replayLagMs();
  await caches.replay();
  return { lagMs };
}

async function warmHotKeys(services: Services): Promise<object> {
  await services.loadAll();
  const wanted = await Promise.all(services.features.flatMap(({ toWarm }) => toWarm?.(services) ?? []));
  const warmed = await services.caches.warm(wanted.flatMap(({ keys }) => keys));
  return { ...warmed, dueInMs: Math.min(warmed.dueInMs, ...wanted.flatMap(({ dueInMs }) => dueInMs ?? [])) };
}

async function rebuildBloom({ caches }: Services): Promise<object> {
  const filters = await caches.rebuildBlooms();
  return { filters, dueInMs: Object.values(filters).some(({ state }) => state === 'building') ? 0 : null };
}
