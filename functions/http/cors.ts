import type { HeaderFields, HeaderOf } from './reply.ts';

// The star is for the headers of a shop's own routes.
const EXPOSED = 'Cache-Status, ETag, Idempotent-Replayed, Location, Retry-After, X-Request-Id, *';

/** Credentials travel as bearer tokens, never as cookies, so no origin is allowed to send cookies. */
export function corsHeaders(origins: string[], header: HeaderOf): HeaderFields {
  if (origins.length === 0) return {};
  if (origins.includes('*')) return { 'Access-Control-Allow-Origin': '*', 'Access-Control-Expose-Headers': EXPOSED };
  const origin = header('origin');
  if (origin === undefined || !origins.includes(origin)) return { Vary: 'Origin' };
  return { Vary: 'Origin', 'Access-Control-Allow-Origin': origin, 'Access-Control-Expose-Headers': EXPOSED };
}

/** An origin that is let in may send any header, since a shop's own routes and middleware have theirs. */
export function preflightHeaders(header: HeaderOf): HeaderFields {
  return {
    'Access-Control-Allow-Methods': 'GET, HEAD, PUT, POST, PATCH, DELETE',
    'Access-Control-Allow-Headers': header('access-control-request-headers') ?? '',
    'Access-Control-Max-Age': '7200',
  };
}
