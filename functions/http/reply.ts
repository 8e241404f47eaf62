import type { Context } from 'hono';
import type { StatusCode } from 'hono/utils/http-status';
import type { FleetCounters } from '../../shared/metrics/fleet-counters.ts';
import { randomToken } from '../../shared/runtime/ids.ts';
import type { Runtime } from '../../shared/runtime/runtime.ts';
import type { Platform } from '../platform.ts';

export type HeaderFields = Readonly<Record<string, string>>;
export type Body = string | Uint8Array | ReadableStream<Uint8Array> | null;

/** Reads a request's header by its name in lower case. */
export type HeaderOf = (name: string) => string | undefined;

export type Reply = (c: Context, status: number, body: Body, headers: HeaderFields) => Response;

interface ReplyParts {
  runtime: Runtime;
  platform: Platform;
  counters: FleetCounters;
}

export const JSON_HEADERS: HeaderFields = { 'Content-Type': 'application/json', 'Cache-Control': 'no-store' };

let instanceToken: string | undefined;
let requestCount = 0;

export function nextRequestId(): string {
  // Workers allows no random values while a module loads.
  instanceToken ??= randomToken();
  return `${instanceToken}-${++requestCount}`;
}

/** Serverless has no timers between requests, so replies send the counters. */
export function flushCountersIfDue({ counters }: ReplyParts, now: number): void {
  if (now >= counters.flushAt) counters.flushInBackground();
}

/** `ownMiddleware` is how many of the handlers that run before a route's are Breakwater's own. */
export function replier(parts: ReplyParts, ownMiddleware: number): Reply {
  const { runtime, platform } = parts;
  return (c, status, body, fields) => {
    flushCountersIfDue(parts, runtime.now());
    const headers: Record<string, string> = { ...fields };
    headers['X-Request-Id'] ??= nextRequestId();
    if (c.req.routeIndex <= ownMiddleware) {
      return new Response(body, { status, headers: platform.toHeaders?.(headers) ?? headers });
    }
    // The shop's middleware ran. It may be a guard, which a CDN that kept this reply would go round.
    if (runtime.settings.cdnBehindMiddleware === 'off' && headers['Cache-Control']?.startsWith('public')) {
      headers['Cache-Control'] = 'private, no-cache';
      delete headers['CDN-Cache-Control'];
    }
    // Slower, but it keeps the headers which that middleware has set.
    return c.newResponse(body as string, status as StatusCode, headers);
  };
}
