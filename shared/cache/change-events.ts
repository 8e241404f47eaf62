import { Fault, messageOf } from '../runtime/fault.ts';
import type { Caches } from './caches.ts';
import { isKey } from './names.ts';
import type { ChangedRow } from './options.ts';

// The outbox names no more than this many.
const MAX_KEYS = 2000;

/** What a Debezium or Canal message says. With no rows, any row of the table may have changed. */
interface TableChange {
  database: unknown;
  table: unknown;
  rows: ChangedRow[];
}

export interface ChangeReport {
  /** By cache: how many keys, or all of them. */
  invalidated: Record<string, number | 'all'>;
  /** Messages about tables that no cache maps, tombstones and heartbeats. */
  ignored: number;
}

/** Takes one message or an array of them, as JSON, and invalidates the keys that the caches' `tables` map them to. */
export async function applyChangeEvents(caches: Caches, json: string): Promise<ChangeReport> {
  const changes = parse(json).map(toChange);
  const used = new Set<TableChange>();
  const report: ChangeReport = { invalidated: {}, ignored: 0 };
  const invalidations: [cache: string, keys: string[] | null][] = [];

  for (const { policy } of caches.all) {
    const keys = new Set<string | undefined>();
    for (const [table, column] of Object.entries(policy.tables ?? {})) {
      for (const change of changes) {
        if (change === undefined || (table !== change.table && table !== `${change.database}.${change.table}`))
          continue;
        used.add(change);
        if (change.rows.length === 0) keys.add(undefined);
        for (const row of change.rows) keys.add(keyOf(row, column));
      }
    }
    if (keys.size === 0) continue;
    const isWhole = keys.has(undefined) || keys.size > MAX_KEYS;
    report.invalidated[policy.name] = isWhole ? 'all' : keys.size;
    invalidations.push([policy.name, isWhole ? null : ([...keys] as string[])]);
  }
  await Promise.all(invalidations.map(([cache, keys]) => caches.invalidate(cache, keys)));
  return { ...report, ignored: changes.length - used.size };
}

function parse(json: string): unknown[] {
  try {
    // A 64-bit id does not fit a number, so it keeps its digits. An engine that cannot show them gives null.
    const keepDigits = (_key: string, value: unknown, context?: { source?: string }): unknown =>
      Number.isInteger(value) && !Number.isSafeInteger(value) ? (context?.source ?? null) : value;
    return [JSON.parse(json || 'null', keepDigits)].flat();
  } catch (error) {
    throw new Fault('invalid_input', `The change messages are not JSON: ${messageOf(error)}`);
  }
}

function toChange(wrapped: unknown, index: number): TableChange | undefined {
  const message = isObject(wrapped) && 'payload' in wrapped ? wrapped.payload : wrapped;
  if (message === null) return undefined;
  if (isObject(message) && isObject(message.source)) {
    // Debezium. An update without `before` changed no primary key: that would come as a delete and a create.
    const rows = [message.before, message.after].filter(isObject).map((row) => without(row, binaryColumns(wrapped)));
    return { database: message.source.schema ?? message.source.db, table: message.source.table, rows };
  }
  if (isObject(message) && 'type' in message && 'table' in message) {
    // Canal. `old` has only the columns that changed.
    const [data, old] = [[message.data].flat().filter(isObject), [message.old].flat()];
    const rows = data.flatMap((row, at) => (isObject(old[at]) ? [row, { ...row, ...old[at] }] : [row]));
    return { database: message.database, table: message.table, rows };
  }
  // Debezium's heartbeats, and the bounds of its transactions.
  if (
    isObject(message) &&
    (Object.keys(message).join() === 'ts_ms' || message.status === 'BEGIN' || message.status === 'END')
  )
    return undefined;
  throw new Fault(
    'invalid_input',
    `Message ${index + 1} is neither Debezium's (with "source") nor Canal's (with "type" and "table").`,
  );
}

/** Debezium sends a DECIMAL or a binary value as base64, which is not the key. Its schema, if it came, says which. */
function binaryColumns(wrapped: unknown): unknown[] {
  const fieldsOf = (schema: unknown): Record<string, unknown>[] =>
    isObject(schema) ? [schema.fields].flat().filter(isObject) : [];
  const columns = fieldsOf(isObject(wrapped) && wrapped.schema)
    .filter(({ field }) => field === 'after')
    .flatMap(fieldsOf);
  return columns.filter(({ type }) => type === 'bytes' || type === 'struct').map(({ field }) => field);
}

function without(row: ChangedRow, columns: unknown[]): ChangedRow {
  return Object.fromEntries(Object.entries(row).filter(([column]) => !columns.includes(column)));
}

/** Undefined if the row does not name its key. */
function keyOf(row: ChangedRow, column: string | ((row: ChangedRow) => string)): string | undefined {
  let isNamed = true;
  const watched = new Proxy(row, {
    get(_row, name: string): unknown {
      isNamed &&= row[name] !== undefined && row[name] !== null;
      return row[name] ?? '';
    },
  });
  const key = String(typeof column === 'string' ? watched[column] : column(watched));
  return isNamed && isKey(key) ? key : undefined;
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
