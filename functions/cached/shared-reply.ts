import type { Context } from 'hono';
import { decodeBase64, encodeBase64 } from 'hono/utils/encode';
import { fitsBytes, hexDigest } from '../../shared/runtime/text.ts';

const KEPT_STATUSES = [200, 203, 204, 301, 308];
export const UNSHAREABLE = /\b(private|no-store|no-cache)\b/i;
const NOT_KEPT = ['age', 'connection', 'content-length', 'date', 'keep-alive', 'transfer-encoding'];
const MAX_BYTES = 1_000_000;

/** A reply as the cache keeps it. */
export interface SharedReply {
  status: number;
  headers: [name: string, value: string][];
  etag: string;
  body: string;
  isBase64: boolean;
  /** The request's headers that its `Vary` names. */
  variant: Record<string, string | null>;
  /** How much longer its own headers let it be kept, if they say. */
  freshMs?: number;
  /** Earlier than it was stored, by the `Age` that it came with. */
  madeAt: number;
}

/** Undefined for a status that is not kept. */
export type Outcome = SharedReply | 'unshareable' | undefined;

/** Copies the route's reply, without the headers that were there before it ran. */
export async function capture(c: Context, outerHeaders: Headers): Promise<Outcome> {
  const { status, headers } = c.res;
  if (!KEPT_STATUSES.includes(status)) return undefined;
  const control = headers.get('Cache-Control') ?? '';
  const ageMs = 1000 * Math.max(0, Number.parseInt(headers.get('Age') ?? '', 10) || 0);
  const freshMs = freshMsOf(control, headers.get('Expires'), ageMs);
  const varied: string[] =
    headers
      .get('Vary')
      ?.toLowerCase()
      .match(/[^\s,]+/g) ?? [];
  const isPersonal = UNSHAREABLE.test(control) || headers.has('Set-Cookie') || varied.includes('*');
  const isEndless = headers.get('Content-Type')?.startsWith('text/event-stream');
  const bytes = isPersonal || isEndless || freshMs === 0 ? undefined : await readUpTo(c.res.clone(), MAX_BYTES);
  if (bytes === undefined) return 'unshareable';

  const text = new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes);
  const isBase64 = text.includes('\ufffd');
  const body = isBase64 ? encodeBase64(bytes) : text;
  const reply: SharedReply = {
    status,
    headers: [...headers].filter(([name, value]) => !NOT_KEPT.includes(name) && outerHeaders.get(name) !== value),
    etag: headers.get('ETag') ?? `"${(await hexDigest('SHA-256', body)).slice(0, 32)}"`,
    body,
    isBase64,
    variant: variantOf(varied, c),
    freshMs,
    madeAt: Date.now() - ageMs,
  };
  return fitsBytes(JSON.stringify(reply), MAX_BYTES) ? reply : 'unshareable';
}

export function variantOf(names: string[], c: Context): SharedReply['variant'] {
  return Object.fromEntries(names.map((name) => [name, c.req.header(name) ?? null]));
}

export function fits({ variant }: SharedReply, c: Context): boolean {
  return Object.entries(variant).every(([name, value]) => (c.req.header(name) ?? null) === value);
}

export function toResponse(reply: SharedReply, c: Context, cacheStatus: string): Response {
  const { status, etag, body, isBase64, freshMs, madeAt } = reply;
  const headers = new Headers(reply.headers);
  headers.set('ETag', etag);
  headers.append('Cache-Status', cacheStatus);
  if (freshMs !== undefined) headers.set('Age', String(Math.max(0, Math.floor((Date.now() - madeAt) / 1000))));
  const known = c.req.header('If-None-Match');
  const isUnchanged = status < 300 && (known === '*' || known?.includes(etag.replace(/^W\//, '')));
  if (isUnchanged || status === 204) return new Response(null, { status: isUnchanged ? 304 : status, headers });
  // As bytes where it has no type, which a string would be given.
  const content = isBase64 ? decodeBase64(body) : headers.has('Content-Type') ? body : new TextEncoder().encode(body);
  return new Response(content, { status, headers });
}

/** As RFC 9111 has it, an `Expires` that is no date has passed. */
function freshMsOf(control: string, expires: string | null, ageMs: number): number | undefined {
  const maxAge = (/\bs-maxage="?(\d+)/i.exec(control) ?? /\bmax-age="?(\d+)/i.exec(control))?.[1];
  if (maxAge !== undefined) return Math.max(0, 1000 * Number(maxAge) - ageMs);
  return expires === null ? undefined : Math.max(0, Date.parse(expires) - Date.now() || 0);
}

/** Undefined if the body is longer. */
async function readUpTo({ body }: Response, maxBytes: number): Promise<ArrayBuffer | undefined> {
  const reader = body?.getReader();
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  for (let length = 0; length <= maxBytes; ) {
    const { value } = (await reader?.read()) ?? {};
    if (value === undefined) return new Blob(chunks).arrayBuffer();
    chunks.push(value);
    length += value.length;
  }
  // This settles only once the other copy of the stream has been read.
  reader?.cancel().catch(() => {});
  return undefined;
}
