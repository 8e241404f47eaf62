import { Fault, messageOf } from '../runtime/fault.ts';
import { Guard } from '../runtime/guard.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { type Connections, hyperdriveConnections, pooledConnections } from './connections.ts';

export type Query = <Row>(text: string, values?: unknown[]) => Promise<Row[]>;

export interface DatabaseAddress {
  url: string;
  /** Set on Workers, where a socket cannot outlive its request. */
  hyperdrive?: boolean;
}

/** Throws `schema_behind` unless the schema is as new as this release. */
export type SchemaCheck = (query: Query) => Promise<void>;

export interface QueryOptions {
  /** For work that may rightly take longer than the `BREAKWATER_TIMEOUT_MS` setting. */
  timeoutMs?: number;
  /** For work on the schema itself, which runs whatever its version. */
  anySchema?: boolean;
}

/** For a write that may wait for a row lock. */
export const WRITE: QueryOptions = { timeoutMs: 5000 };
/** For imports, exports and scheduled jobs. */
export const BULK: QueryOptions = { timeoutMs: 25_000 };

export function connectDatabase(address: DatabaseAddress, runtime: Runtime): Database {
  const connect = address.hyperdrive ? hyperdriveConnections : pooledConnections;
  // To libpq this means "verify against the usual authorities", but the driver would look for a file of that name.
  const url = address.url.replace(/(?<=[?&])sslrootcert=system(?=&|$)/, 'sslmode=verify-full');
  return new Database(connect(url, runtime.settings), runtime);
}

/** PostgreSQL behind a guard. It connects only when a statement needs it. */
export class Database {
  readonly guard: Guard;
  readonly #connections: Connections;
  readonly #runtime: Runtime;
  #schemaCheck: SchemaCheck | undefined;

  constructor(connections: Connections, runtime: Runtime) {
    const { bulkheadRunning, bulkheadQueued } = runtime.settings;
    this.guard = new Guard('PostgreSQL', runtime, { running: bulkheadRunning, queued: bulkheadQueued });
    this.#connections = connections;
    this.#runtime = runtime;
  }

  /** Runs `check` before each statement that names our schema, until it has passed once. */
  requireSchema(check: SchemaCheck): void {
    this.#schemaCheck = check;
  }

  /** One statement, in a transaction of its own. `bigint` and `numeric` columns arrive as strings. */
  query<Row>(text: string, values: unknown[] = [], options: QueryOptions = {}): Promise<Row[]> {
    return this.#session(options, (query) => query<Row>(...this.#connections.uncached(text, values)));
  }

  /** As `query`, for a statement that always gives one row. */
  async one<Row>(text: string, values: unknown[] = [], options: QueryOptions = {}): Promise<Row> {
    const [row] = await this.query<Row>(text, values, options);
    if (row === undefined) throw new Error(`No row from: ${text}`);
    return row;
  }

  /** Several statements under one deadline. If `work` throws, its connection is closed, which rolls it back. */
  transaction<T>(work: (query: Query) => Promise<T>, options: QueryOptions = WRITE): Promise<T> {
    return this.#session(options, async (query) => {
      await query('begin');
      const result = await work(query);
      await query('commit');
      return result;
    });
  }

  close(): Promise<void> {
    return this.#connections.close();
  }

  #session<T>(options: QueryOptions, work: (query: Query) => Promise<T>): Promise<T> {
    const { settings, metrics, now } = this.#runtime;
    const timeoutMs = Math.max(options.timeoutMs ?? 0, settings.timeoutMs);
    return this.guard.run(timeoutMs, async () => {
      const deadline = now() + timeoutMs;
      const { client, release } = await this.#connections.open().catch(rethrow);
      const send: Query = async (text, values) => {
        // The caller has been told of the timeout, so nothing more may be sent, least of all a commit.
        if (now() >= deadline) rethrow(new Error('timeout'));
        metrics.add('database_statements');
        const statement = { text, values, query_timeout: deadline - now() };
        return (await client.query(statement).catch((error: unknown) => rethrow(error, text))).rows;
      };
      try {
        const result = await work(async (text, values) => {
          if (this.#schemaCheck && !options.anySchema && OUR_SCHEMA.test(text)) {
            await this.#schemaCheck((check, inputs = []) => send(...this.#connections.uncached(check, inputs)));
            this.#schemaCheck = undefined;
          }
          return send(text, values);
        });
        release('healthy');
        return result;
      } catch (error) {
        release('broken');
        throw error;
      }
    });
  }
}

// SQLSTATE classes and codes: connection, login, unknown database, rollback, resources, operator, lock timeout, read only.
const OUTAGE = /^(08|28|3D|40|53|57|58|55P03|25006)/;
// Unknown schema, table, function, column, type or unique index.
const MISSING = /^(3F000|42P01|42883|42703|42704|42P10)/;
const OUR_SCHEMA = /\bbreakwater\./;

function rethrow(error: unknown, statement = ''): never {
  // Only an error that the server sent has a severity. The others come from the network or the driver.
  const { code = '', severity } = error as { code?: string; severity?: string };
  if (severity === undefined || OUTAGE.test(code)) {
    throw new Fault('store_unavailable', `PostgreSQL failed: ${code || messageOf(error)}`, { cause: error });
  }
  if (MISSING.test(code) && OUR_SCHEMA.test(statement)) {
    const message = `The database's schema is behind this release (${messageOf(error)}). Run "breakwater migrate".`;
    throw new Fault('schema_behind', message, { cause: error });
  }
  throw error;
}
