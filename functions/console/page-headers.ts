import { getMimeType } from 'hono/utils/mime';
import { REVALIDATE } from '../http/cached-reads.ts';

// Trusted types make the browser refuse any script that would parse a string as markup.
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join('; ');

export function pageHeaders(fileName: string): Record<string, string> {
  return {
    'Content-Type': getMimeType(fileName) ?? 'text/plain',
    'Cache-Control': REVALIDATE,
    'Content-Security-Policy': POLICY,
    'Referrer-Policy': 'no-referrer',
    'X-Content-Type-Options': 'nosniff',
  };
}
