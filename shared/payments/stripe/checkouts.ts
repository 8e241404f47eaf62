import { BULK, type Database, PURCHASE } from '../../postgres/database.ts';
import { call } from '../../sales/statements.ts';

export interface Checkout {
  id: string;
  reservationId: string;
  /** Null until its page is made. */
  sessionId: string | null;
  isHeld: boolean;
  /** It is older than any authorisation lasts. */
  isPastAuthorization: boolean;
}

/** The checkouts that are not settled yet. */
export class Checkouts {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  async find(column: 'id' | 'session_id' | 'reservation_id', value: string): Promise<Checkout[]> {
    const text = `select document from breakwater.checkout_states where ${column} = $1`;
    const rows = await this.#database.query<{ document: Checkout }>(text, [value], PURCHASE);
    return rows.map(({ document }) => document);
  }

  takeDue(before: string, most: number): Promise<Checkout[]> {
    return call(this.#database, 'take_checkouts', [before, most], BULK);
  }

  /** One that has been given a page since it was read stays. */
  async close({ id, sessionId }: Checkout): Promise<void> {
    const text = 'delete from breakwater.checkouts where id = $1 and session_id is not distinct from $2';
    await this.#database.query(text, [id, sessionId], PURCHASE);
  }
}
