import type { Context } from 'hono';
import { basePath, baseRoutePath } from 'hono/route';

/** The path under which the app is mounted, such as `/bw`, for the addresses in a reply. Empty at the root. */
export function prefixOf(c: Context): string {
  // `basePath` fills in parameters and caches the result, which is slow beside refusing a crowd.
  return baseRoutePath(c) === '/' ? '' : basePath(c).replace(/\/$/, '');
}
