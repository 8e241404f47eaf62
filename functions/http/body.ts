import type { Context } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { messageOf } from '../../shared/runtime/fault.ts';
import { UNSTORABLE } from '../../shared/runtime/text.ts';
import { Problem } from './problems.ts';

const JSON_TYPE = /^application\/(?:[\w.-]+\+)?json\s*(?:;|$)/i;
const SUSPECT_ESCAPE = /\\u(?:0000|d[89a-f])/i;

/** Call before reading the body. Only one of unstated length has to be awaited, as it is counted. */
export function limitBody(c: Context, maxBytes: number): Promise<unknown> | undefined {
  const refuse = (): never => {
    throw new Problem(413, 'body_too_large', `The body may have ${maxBytes} bytes at most.`);
  };
  const declared = c.req.header('Content-Length');
  if (declared !== undefined) return Number(declared) > maxBytes ? refuse() : undefined;
  // A shop's middleware may have read it, and then Hono has kept it.
  if (c.req.raw.bodyUsed) return c.req.arrayBuffer().then(({ byteLength }) => byteLength > maxBytes && refuse());
  return bodyLimit({ maxSize: maxBytes, onError: refuse })(c, async () => {});
}

/** Undefined for an empty body. */
export function parseJson(c: Context, text: string): unknown {
  if (text === '') return undefined;
  if (!JSON_TYPE.test(c.req.header('Content-Type') ?? '')) {
    throw new Problem(415, 'unsupported_media_type', 'Send the body with "Content-Type: application/json".');
  }
  try {
    return JSON.parse(text, SUSPECT_ESCAPE.test(text) ? refuseUnstorable : undefined);
  } catch (error) {
    throw new Problem(400, 'invalid_request', `The body is not valid JSON: ${messageOf(error)}`);
  }
}

function refuseUnstorable(key: string, value: unknown): unknown {
  if (UNSTORABLE.test(key) || (typeof value === 'string' && UNSTORABLE.test(value))) {
    throw new Error('it holds a NUL or half of a surrogate pair, which no store can keep.');
  }
  return value;
}
