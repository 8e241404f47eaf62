import type { Services } from '../services.ts';

export async function warmHotKeys({ caches, catalog, sales }: Services): Promise<object> {
  const cache = catalog.products.policy.name;
  const warmed = await caches.warm((await sales.productsToWarm()).map((key) => ({ cache, key })));
  return { ...warmed, dueInMs: Math.min(warmed.dueInMs, (await sales.warmingDueInMs()) ?? warmed.dueInMs) };
}
