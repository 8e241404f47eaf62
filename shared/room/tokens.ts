import type { Terms } from './options.ts';

const DRAW_SPAN_MS = 60_000;

/** What a visitor's cookie says. Times are on Redis's clock. */
export interface Token {
  /** A `trial` is a pass whose holder has not yet shown that they keep cookies. */
  kind: 'ticket' | 'trial' | 'pass';
  id: string;
  arrivedAt: number;
  issuedAt: number;
}

export function writeToken({ name, signer }: Terms, { kind, id, arrivedAt, issuedAt }: Token): string {
  const text = [kind, id, arrivedAt, issuedAt].join('~');
  return `${text}~${signer.sign(`room ${name} ${text}`)}`;
}

/** Undefined for anything that this room did not sign. */
export function readToken({ name, signer }: Terms, cookie: string): Token | undefined {
  const cut = cookie.lastIndexOf('~');
  const text = cookie.slice(0, cut);
  if (cut < 0 || !signer.verify(`room ${name} ${text}`, cookie.slice(cut + 1))) return undefined;
  const [kind, id, arrivedAt, issuedAt] = text.split('~') as [Token['kind'], string, string, string];
  return { kind, id, arrivedAt: Number(arrivedAt), issuedAt: Number(issuedAt) };
}

/** The line is in this order. An early visitor's lot is secret, so that nobody can draw until they like theirs. */
export function rankOf({ opensAt, signer }: Terms, { id, arrivedAt }: Token): number {
  if (arrivedAt >= opensAt) return arrivedAt;
  const lot = [...signer.sign(`lot ${id}`)].reduce((sum, char) => (sum * 131 + char.charCodeAt(0)) >>> 0, 0);
  return opensAt - DRAW_SPAN_MS * (1 - lot / 2 ** 32);
}
