import type { Signer } from '../runtime/signer.ts';
import type { Entry, EntryRecord } from './entry-schema.ts';
import { formatTicket, parseTicket, type Ticket } from './ticket.ts';

/** An entry as the database gives it to its shopper. */
export interface StoredEntry {
  entry: EntryRecord;
  stub: { queue: number; basket: number; number: number; items: number[]; arrivals: number[] | null };
}

/** Signs tickets and reads them, with no store. */
export class Tickets {
  readonly #signer: Signer;

  constructor(signer: Signer) {
    this.#signer = signer;
  }

  attach({ entry, stub: { queue, basket, number, items, arrivals } }: StoredEntry): Entry {
    const lines = entry.lines.map(({ quantity }, index) => ({
      code: items[index] as number,
      quantity,
      arrival: arrivals?.[index] ?? 0,
    }));
    const text = formatTicket({ queue, basket, number, entryId: entry.id, lines });
    return { ...entry, ticket: `${text}.${this.#signer.sign(signed(entry.saleId, text))}` };
  }

  /** Undefined for anything that this shop did not sign for this sale. */
  read(saleId: string, text: string): Ticket | undefined {
    const ticket = parseTicket(text);
    const cut = text.lastIndexOf('.');
    const isGood = ticket && this.#signer.verify(signed(saleId, text.slice(0, cut)), text.slice(cut + 1));
    return isGood ? ticket : undefined;
  }
}

/** The label keeps these signatures apart from those of sessions and challenges. */
function signed(saleId: string, text: string): string {
  return `ticket ${saleId} ${text}`;
}
