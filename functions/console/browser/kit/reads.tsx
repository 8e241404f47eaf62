// All that a page shows of the shop is read through `useRead`, and is read again after each action.
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { BreakwaterError, type Page } from '../../../../shared/client/client.ts';
import { describeError } from './errors.ts';
import { type Content, notice } from './widgets.tsx';

const RETRY_MS = 2000;

export interface Read<Value> {
  /** The last that arrived. It stays when a later read fails. */
  value?: Value;
  error?: unknown;
}

const mounted = new Set<() => Promise<void>>();

export async function readAllAgain(): Promise<void> {
  await Promise.all([...mounted].map((read) => read()));
}

/** Loads when `inputs` change, every `everyMs` while the tab is in view, and again while the server is silent. */
export function useRead<Value>(load: () => Promise<Value>, inputs: unknown[], everyMs?: number): Read<Value> {
  const [state, setState] = useState<Read<Value>>({});
  useEffect(() => {
    let latest = 0;
    let timer: ReturnType<typeof setTimeout> | undefined;
    async function read(): Promise<void> {
      clearTimeout(timer);
      const attempt = ++latest;
      const [result] = await Promise.allSettled([load()]);
      // A read that left before an action must not undo what the read after it showed.
      if (attempt !== latest) return;
      const error: unknown = result.status === 'rejected' ? result.reason : undefined;
      setState(({ value }) => (result.status === 'rejected' ? { value, error } : { value: result.value }));
      if (everyMs || error instanceof BreakwaterError) timer = setTimeout(readIfSeen, everyMs ?? RETRY_MS);
    }
    function readIfSeen(): void {
      if (document.hidden) timer = setTimeout(readIfSeen, 250);
      else read();
    }
    mounted.add(read);
    read();
    return () => {
      latest++;
      clearTimeout(timer);
      mounted.delete(read);
    };
  }, inputs);
  return state;
}

/** Draws a read's value. If it could not be renewed, the last one stays, in grey. */
export function shown<Value>({ value, error }: Read<Value>, draw: (value: Value) => Content): VNode {
  return (
    <div class="stack">
      {error !== undefined && notice('bad', describeError(error))}
      <div class={error === undefined ? 'stack' : 'stack outdated'}>{value !== undefined && draw(value)}</div>
    </div>
  );
}

export type Load<Item> = (cursor?: string) => Promise<Page<Item>>;

interface PagedProps<Item> {
  /** Several lists are drawn as one, and grow together. */
  load: Load<Item> | Load<Item>[];
  draw(items: Item[]): Content;
  everyMs?: number;
}

/** A list that grows by a page at each press of its button. Give it its filters as its `key`. */
export function Paged<Item>({ load, draw, everyMs }: PagedProps<Item>): VNode {
  const [pages, setPages] = useState(1);
  const more = (
    <button type="button" onClick={() => setPages(pages + 1)}>
      Show more
    </button>
  );
  const read = useRead(() => Promise.all([load].flat().map((each) => loadPages(each, pages))), [pages], everyMs);
  return shown(read, (lists) => [
    draw(lists.flatMap((list) => list.items)),
    lists.some((list) => list.nextCursor) && more,
  ]);
}

async function loadPages<Item>(load: Load<Item>, pages: number, cursor?: string): Promise<Page<Item>> {
  const page = await load(cursor);
  if (pages === 1 || page.nextCursor === null) return page;
  const rest = await loadPages(load, pages - 1, page.nextCursor);
  return { ...rest, items: [...page.items, ...rest.items] };
}

/** The text as it stood when the typing last paused. */
export function useSettled(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), 250);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}
