import { BULK, type Database } from '../postgres/database.ts';
import RECOUNT from './audit.sql';
import { listRefundsDue } from './refunds-due.ts';
import type { Audit } from './sale-schema.ts';

/** Recounts a sale from its reservations and orders, and checks the result against its ledger and its counters. */
export async function auditSale(
  database: Database,
  saleId: string,
  otherProblems: string[] = [],
): Promise<Audit | undefined> {
  const [recount] = await database.query<Pick<Audit, 'items' | 'problems'>>(RECOUNT, [saleId], BULK);
  if (recount === undefined) return undefined;
  const problems = [...recount.problems, ...otherProblems];
  const refundsDue = await listRefundsDue(database, saleId);
  return { ok: problems.length === 0, items: recount.items, problems, refundsDue };
}
