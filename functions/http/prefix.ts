import type { Context } from 'hono';
import { basePath } from 'hono/route';

/** The path under which the app is mounted, such as `/bw`, for the addresses in a reply. Empty at the root. */
export function prefixOf(c: Context): string {
  return basePath(c).replace(/\/$/, '');
}
