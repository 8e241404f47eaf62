import { decodeHTML } from 'entities/decode';

/** An imported description is often HTML. What is left of it is only ever shown as text. */
export function plainText(html: string): string {
  const text = html.replace(/<(script|style)\b.*?(<\/\1\s*>|$)|<!--.*?(-->|$)|<\/?[a-z][^<>]*>/gis, ' ');
  return decodeHTML(text).replace(/\s+/g, ' ').trim();
}
