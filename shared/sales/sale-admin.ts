import { call, list } from '../postgres/calls.ts';
import { BULK, type Database } from '../postgres/database.ts';
import { Fault } from '../runtime/fault.ts';
import type { Page, PageRequest } from '../runtime/pages.ts';
import { outlastCopiesOfIds } from './gate/sale-ids.ts';
import type { SaleChanges } from './sale-changes.ts';
import { readSale, type SaleRecord, withState } from './sale-records.ts';
import type { Movement, Sale, SaleInput, StockChange } from './sale-schema.ts';

const MAX_EDIT_ATTEMPTS = 10;

export type Saving =
  { outcome: 'created' | 'saved'; sale: Sale } | { outcome: 'unsafe_edit' | 'unknown_product'; detail: string };

export type Creation = Saving | { outcome: 'replayed'; sale: Sale } | { outcome: 'sale_exists' };

export type Adjustment =
  | { outcome: 'saved' | 'replayed'; sale: Sale }
  | { outcome: 'cut_too_large'; removable: number; detail: string }
  | { outcome: 'unknown_item'; itemId: string }
  | { outcome: 'not_found' | 'idempotency_key_reused' | 'stock_too_large' };

export type Steering = { outcome: 'saved'; sale: Sale } | { outcome: 'not_found' };

export type Deletion = { outcome: 'deleted' | 'not_found' | 'sale_in_use' };

/** See save_sale.sql. A dry run gives the sale as it would be, and changes nothing. */
type Condition = { createKey?: string; revision?: number; dryRun?: boolean };

/** Hears of each committed change, with the sale as it now is unless it was deleted. */
export type SaleListener = (id: string, sale?: SaleRecord) => Promise<void>;

/** Setting up and steering sales. It reads from the database, never from a copy. */
export class SaleAdmin {
  readonly #database: Database;
  readonly #changes: SaleChanges;
  readonly #onChange: SaleListener;

  constructor(database: Database, changes: SaleChanges, onChange: SaleListener) {
    this.#database = database;
    this.#changes = changes;
    this.#onChange = onChange;
  }

  /** With a `createKey` it never overwrites, and a repeat with the same terms and key is `replayed`. */
  save(id: string, terms: SaleInput, condition: Omit<Condition, 'revision'>): Promise<Creation> {
    return this.#save(id, terms, condition);
  }

  /** Saves the terms that `change` makes of the sale. If another edit comes between, it starts again from that. */
  async edit(
    id: string,
    change: (sale: Sale) => SaleInput,
    { ifMatch, dryRun }: { ifMatch?: string; dryRun?: boolean } = {},
  ): Promise<Saving | { outcome: 'not_found' | 'out_of_date' }> {
    for (let attempt = 0; attempt < MAX_EDIT_ATTEMPTS; attempt++) {
      const sale = await readSale(this.#database, id);
      if (sale === undefined) return { outcome: 'not_found' };
      const { revision } = sale;
      if (ifMatch !== undefined && ifMatch !== String(revision)) return { outcome: 'out_of_date' };
      const result = await this.#save<Saving | { outcome: 'edit_conflict' }>(id, change(sale), { revision, dryRun });
      if (result.outcome !== 'edit_conflict') return result;
    }
    throw new Fault('overloaded', 'Others kept changing the sale during this edit.');
  }

  adjustStock(id: string, key: string, change: StockChange): Promise<Adjustment> {
    return this.#announce(this.#changes.apply({ kind: 'adjust', id, key, ...change }));
  }

  setPaused(id: string, paused: boolean): Promise<Steering> {
    return this.#announce(call(this.#database, 'pause_sale', [id, paused]));
  }

  end(id: string): Promise<Steering> {
    return this.#announce(call(this.#database, 'end_sale', [id]));
  }

  async delete(id: string): Promise<Deletion> {
    const result = await call<Deletion>(this.#database, 'delete_sale', [id], BULK);
    if (result.outcome === 'deleted') await this.#onChange(id);
    return result;
  }

  /** Oldest first. */
  ledger(id: string, { cursor, limit }: PageRequest): Promise<Page<Movement> | undefined> {
    return list(this.#database, 'ledger_of_sale', [id, cursor ?? 0], limit);
  }

  async #save<Result extends { outcome: string }>(id: string, terms: SaleInput, condition: Condition): Promise<Result> {
    const values = [id, JSON.stringify(terms), JSON.stringify(condition)];
    if (condition.dryRun) {
      const { sale, ...rest } = await call<Result & { sale?: SaleRecord }>(this.#database, 'preview_sale', values);
      return { ...rest, ...(sale && { sale: withState(sale) }) } as Result;
    }
    const result = await this.#announce<Result>(call(this.#database, 'save_sale', values));
    if (result.outcome === 'created' || result.outcome === 'replayed') await outlastCopiesOfIds(this.#database);
    return result;
  }

  async #announce<Result>(write: Promise<{ sale?: SaleRecord }>): Promise<Result> {
    const result = await write;
    if (result.sale === undefined) return result as Result;
    await this.#onChange(result.sale.id, result.sale);
    return { ...result, sale: withState(result.sale) } as Result;
  }
}
