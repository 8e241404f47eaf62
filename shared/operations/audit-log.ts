import { type Database, WRITE } from '../postgres/database.ts';
import type { Page, PageRequest } from '../sales/pages.ts';
import { list } from '../sales/statements.ts';
import { beforeAndAfter, type RowChange } from './before-and-after.ts';
import type { AuditEntry } from './operations-schema.ts';

/** What is known of an entry before its request runs. */
export type Action = Pick<AuditEntry, 'id' | 'actor' | 'action' | 'target'>;

export type AuditFilter = Partial<Pick<AuditEntry, 'actor' | 'action' | 'target'>>;

/** Begins a statement, for `breakwater.log_change` to read. Nothing in it can open or close a comment. */
export function auditComment(action: Action): string {
  return `/*audit ${JSON.stringify(action).replaceAll('*', '\\u002a')}*/`;
}

/** Does nothing if a trigger has written the entry. */
export async function ensureLogged(database: Database, { id, actor, action, target }: Action): Promise<void> {
  const text = `
    insert into breakwater.audit_log (id, actor, action, target) values ($1, $2, $3, $4) on conflict (id) do nothing`;
  await database.query(text, [id, actor, action, target], WRITE);
}

export async function readAuditLog(database: Database, query: AuditFilter & PageRequest): Promise<Page<AuditEntry>> {
  type Stored = Omit<AuditEntry, 'before' | 'after'> & { changes: RowChange[] };
  const values = [query.actor, query.action, query.target, query.cursor];
  const { items, nextCursor } = (await list(database, 'read_audit_log', values, query.limit)) as Page<Stored>;
  return {
    items: items.map(({ changes, ...entry }) => ({ ...entry, ...beforeAndAfter(entry.target, changes) })),
    nextCursor,
  };
}
