import { call } from '../postgres/calls.ts';
import type { Entry } from '../queue/entry-schema.ts';
import { type ShopperReads, shopperReads } from '../queue/shopper-reads.ts';
import type { StoredEntry, Tickets } from '../queue/tickets.ts';
import type { Reservation } from '../sales/reservation-schema.ts';
import type { Stores } from '../stores.ts';
import type { Standing } from './drop-schema.ts';

/** What one shopper has in one sale. */
export class Standings {
  readonly #stores: Stores;
  readonly #tickets: Tickets;
  readonly #reads: ShopperReads<{ stored: StoredEntry | null; reservations: Reservation[] }>;

  constructor(stores: Stores, tickets: Tickets) {
    this.#stores = stores;
    this.#tickets = tickets;
    this.#reads = shopperReads(stores, "The shoppers' pages", 'standing_of');
  }

  async read(saleId: string, shopperId: string): Promise<Omit<Standing, 'isGuest'>> {
    const { stored, reservations } = await this.#reads.add([saleId, shopperId]);
    return { shopperId, entry: stored && this.#tickets.attach(stored), reservations };
  }

  /** Null if the shopper has no entry. */
  async saveEmail(saleId: string, shopperId: string, email: string | null, linkPath: string): Promise<Entry | null> {
    const { publicUrl } = this.#stores.runtime.settings;
    const values = [saleId, shopperId, email, publicUrl ?? null, linkPath];
    const stored = await call<StoredEntry | null>(this.#stores.database, 'save_email', values);
    return stored && this.#tickets.attach(stored);
  }
}
