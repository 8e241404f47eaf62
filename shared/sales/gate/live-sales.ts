import { LRUCache } from 'lru-cache';
import type { SaleContext } from './sale-context.ts';
import { SaleGate } from './sale-gate.ts';
import { SaleIds } from './sale-ids.ts';
import { SharedSnapshot } from './shared-snapshot.ts';

/** The sales that this instance was asked about lately. */
export class LiveSales {
  readonly #ids: SaleIds;
  readonly #context: SaleContext;
  readonly #known = new LRUCache<string, SaleGate>({ max: 128 });
  /** Apart, so that made-up ids cannot push a real sale out. */
  readonly #unproved = new LRUCache<string, SaleGate>({ max: 128 });

  constructor(context: SaleContext) {
    this.#ids = new SaleIds(context);
    this.#context = context;
  }

  get(id: string): SaleGate {
    const known = this.#known.get(id);
    if (known !== undefined) return known;
    const sale =
      this.#unproved.get(id) ?? new SaleGate(this.#context, new SharedSnapshot(this.#context, this.#ids, id), id);
    if (sale.snapshot.memory.last === undefined) {
      this.#unproved.set(id, sale);
    } else {
      this.#unproved.delete(id);
      this.#known.set(id, sale);
    }
    return sale;
  }
}
