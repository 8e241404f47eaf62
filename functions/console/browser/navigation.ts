import { type Content, h } from './kit/dom.ts';
import { row } from './kit/widgets.ts';

export interface Visit {
  /** From the address, such as the `id` of `#/sale?id=drop`. */
  query: Record<string, string | undefined>;
  /** Aborts when the operator leaves the page. */
  signal: AbortSignal;
}

/** Ids go in the query, where any text is safe. */
export function addressOf(page: string, query: Visit['query'] = {}): string {
  const given = Object.entries(query).filter((pair): pair is [string, string] => Boolean(pair[1]));
  return `#/${page}${given.length > 0 ? `?${new URLSearchParams(given)}` : ''}`;
}

export function link(text: string, page: string, query?: Visit['query']): HTMLElement {
  return h('a', { href: addressOf(page, query) }, text);
}

export function goTo(page: string, query?: Visit['query']): void {
  location.hash = addressOf(page, query);
}

/** Puts a page's filters in its address, for a reload or a colleague, without drawing it again. */
export function remember(page: string, query: Visit['query']): void {
  history.replaceState(null, '', addressOf(page, query));
}

export function heading(title: string, ...beside: Content[]): HTMLElement {
  return row(h('h1', {}, title), beside);
}
