import { LRUCache } from 'lru-cache';
import type { ReadOptions } from '../cache/cache.ts';
import { call } from '../postgres/calls.ts';
import { WRITE } from '../postgres/database.ts';
import { type Page, type PageRequest, type PageRow, toPage } from '../runtime/pages.ts';
import { SharedCalls } from '../runtime/shared-call.ts';
import type { QueueStatus } from '../sales/queue-terms.ts';
import type { Stores } from '../stores.ts';
import { roundAfter } from './draw.ts';
import type { Draw, PublicOffer } from './report-schema.ts';

/** Rows are read in blocks, so that callers who vary the cursor or the limit still share a statement. */
export const BLOCK_ROWS = 5000;
const BLOCK_COSTS_READS = 20;
const MAX_ROWS_KEPT = 50_000;
/** For what may still change. A draw never does. */
const RECENT_MS = 500;

type StoredDraw = Draw & { signature?: string };

interface Block<Item> {
  draw?: StoredDraw;
  rows: PageRow<Item>[];
  hasMore: boolean;
}

export interface DrawRequest extends PageRequest {
  saleId: string;
  queue: QueueStatus;
}

/** What anyone may read to check a draw: its entries, and the offers that followed. */
export class PublicDraws {
  readonly #stores: Stores;
  readonly #loads: SharedCalls<Block<unknown> | null>;
  readonly #blocks = new LRUCache<string, { block: Block<unknown> | null; until: number }>({
    maxSize: MAX_ROWS_KEPT,
    sizeCalculation: ({ block }) => 10 + (block?.rows.length ?? 0),
  });

  constructor(stores: Stores) {
    const { runtime } = stores;
    this.#stores = stores;
    this.#loads = new SharedCalls(runtime, 'The draw', runtime.settings.timeoutMs + (WRITE.timeoutMs ?? 0));
  }

  /** Undefined until the list of entries is fixed. */
  async draw(request: DrawRequest, options: ReadOptions): Promise<Draw | undefined> {
    const { draw, ...page } = await this.#read<string>('draw_json', request, request.queue.progress.entries, options);
    if (draw === undefined) return undefined;
    const { signature = null, ...shown } = draw;
    if (request.queue.beacon !== null && draw.sealedAt !== undefined) {
      shown.beacon = { ...roundAfter(draw.sealedAt), signature };
      if (signature === null) shown.waitingFor = request.queue.beacon;
    }
    return { ...shown, ...page };
  }

  offers(request: DrawRequest, options: ReadOptions): Promise<Page<PublicOffer>> {
    return this.#read('offers_of_sale', request, request.queue.progress.offers, options);
  }

  async #read<Item>(
    name: string,
    request: DrawRequest,
    knownRows: number,
    options: ReadOptions,
  ): Promise<Page<Item> & { draw?: StoredDraw }> {
    const { cursor = '0', limit } = request;
    // A cursor far past the end would otherwise be a block of its own. The status may be one block behind.
    const start = Math.floor(Math.min(Number(cursor), knownRows + BLOCK_ROWS) / BLOCK_ROWS) * BLOCK_ROWS;
    const block = (await this.#block(name, request, start, options)) as Block<Item> | null;
    const page = toPage(block?.rows.filter((row) => Number(row.cursor) > Number(cursor)) ?? [], limit);
    if (block?.hasMore) page.nextCursor ??= String(start + BLOCK_ROWS);
    return { ...page, draw: block?.draw };
  }

  async #block(
    name: string,
    { saleId, queue }: DrawRequest,
    start: number,
    options: ReadOptions,
  ): Promise<Block<unknown> | null> {
    const { database, runtime } = this.#stores;
    const key = `${name} ${queue.commitment} ${start}`;
    const kept = this.#blocks.get(key);
    if (kept !== undefined && !options.skipMemory && runtime.now() < kept.until) return kept.block;
    if (this.#loads.running(key) === undefined) {
      options.meter?.admit();
      options.meter?.charge(BLOCK_COSTS_READS);
    }
    const block = await this.#loads.run(key, () => call(database, name, [saleId, start, BLOCK_ROWS], WRITE));
    this.#blocks.set(key, { block, until: block?.draw?.seed ? Infinity : runtime.now() + RECENT_MS });
    return block;
  }
}
