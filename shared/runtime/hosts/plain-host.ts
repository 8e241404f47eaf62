import type { Host } from './host.ts';

/** `#host` for a process that goes on running between requests. */
export function defaultHost(): Host {
  return {};
}
