import { BULK, type Database } from '../postgres/database.ts';
import type { Line } from '../sales/reservation-schema.ts';
import RECOUNT from './audit.sql';

const MAX_PROBLEMS = 100;

interface Recount {
  /** Entries that were still waiting after the first `outwaited` offers, one of which went to a later entry. */
  overtaken: { lines: Line[]; rank: number; outwaited: number }[];
  /** The ledger, if any were. `offer` is set where an offer took the units. */
  movements: { itemId: string; freed: number; offer: { entryId: string; rank: number; turn: number } | null }[];
  miscounts: string[];
}

/** What is wrong with a sale's queue: an offer out of order, or a counter that its rows do not bear out. */
export async function auditQueue(database: Database, saleId: string): Promise<string[]> {
  const [recount] = await database.query<Recount>(RECOUNT, [saleId], BULK);
  if (recount === undefined) return [];
  return [...offersOutOfOrder(recount).slice(0, MAX_PROBLEMS), ...recount.miscounts];
}

/** Replays the ledger. Passing an entry over is right only if the free units could not fill it just then. */
function offersOutOfOrder({ overtaken, movements }: Recount): string[] {
  const free = new Map<string, number>();
  const problems: string[] = [];
  let turn = 0;
  for (const { itemId, freed, offer } of movements) {
    // An offer of several lines is judged by the stock before its first.
    if (offer !== null && offer.turn !== turn) {
      turn = offer.turn;
      const wasWronged = ({ lines, rank, outwaited }: Recount['overtaken'][number]): boolean =>
        outwaited >= turn && rank < offer.rank && lines.every((line) => line.quantity <= (free.get(line.itemId) ?? 0));
      if (overtaken.some(wasWronged)) {
        problems.push(`Entry ${offer.entryId} was offered units that an earlier entry could have taken.`);
      }
    }
    free.set(itemId, (free.get(itemId) ?? 0) + freed);
  }
  return problems;
}
