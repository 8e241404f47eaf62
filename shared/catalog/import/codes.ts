import { isId } from '../../runtime/ids.ts';

export const MAX_SLUG_CHARACTERS = 100;

/** An id for a SKU or another system's code: itself if it will do, and otherwise the same on every import. */
export function idFrom(code: string | undefined): string | undefined {
  return code === undefined || isId(code) ? code : `${slug(code) || 'item'}-${hashText(code).toString(36)}`;
}

/** `Navy Blue / 9.5+` becomes `navy-blue-9.5-plus`. */
export function slug(text: string): string {
  const spelled = text.normalize('NFKC').toLowerCase().replaceAll('+', ' plus ');
  const words = spelled.match(/(?:[\p{L}\p{M}\p{N}]|(?<=\d)\.(?=\d))+/gu) ?? [];
  return [...words.filter(isId).join('-')].slice(0, MAX_SLUG_CHARACTERS).join('');
}

/** FNV-1a over UTF-16 units. Stored ids depend on it, so it must never change. */
export function hashText(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash >>> 0;
}
