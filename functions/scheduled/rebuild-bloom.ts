import type { Services } from '../services.ts';

export async function rebuildBloom({ caches }: Services): Promise<object> {
  const filters = await caches.rebuildBlooms();
  return { filters, dueInMs: Object.values(filters).some(({ state }) => state === 'building') ? 0 : null };
}
