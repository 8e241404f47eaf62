// biome-ignore-all lint/style/noRestrictedImports: package.json picks this file on Node alone.
import { AsyncLocalStorage } from 'node:async_hooks';
import type { Host } from './host.ts';

/** `#host` on Node. Lambda freezes the process once a handler settles, so there a call finishes its own background work. */
export function defaultHost(): Host {
  if (process.env.AWS_LAMBDA_FUNCTION_NAME === undefined) return {};
  // A list for each call: one made by a loader must not wait for the background load that it is part of.
  const calls = new AsyncLocalStorage<Promise<unknown>[]>();
  return {
    freezes: true,
    waitUntil: (work) => void calls.getStore()?.push(work),
    async complete(call) {
      const background: Promise<unknown>[] = [];
      try {
        return await calls.run(background, call);
      } finally {
        while (background.length > 0) await background.pop();
      }
    },
  };
}
