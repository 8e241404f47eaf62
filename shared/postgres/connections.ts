import type { ClientBase, Pool } from 'pg';

export interface Connection {
  client: ClientBase;
  release: (fate: 'keep' | 'close') => void;
}

export interface Connections {
  open(): Promise<Connection>;
  /** How many are kept open. */
  count(): number;
  /** Rewrites a statement so that no cache between here and the database can answer it. */
  uncached(text: string, values: unknown[]): [string, unknown[]];
  close(): Promise<void>;
}

// A connection that breaks fails its statement and also emits an event, which would end the process unheard.
const ignore = (): void => {};

// A cold start whose product is in Redis never needs the driver.
const loadDriver = async (): Promise<typeof import('pg').default> => (await import('pg')).default;

export function pooledConnections(url: string, timeoutMs: number, max: number, maxIdle: number): Connections {
  const options = { connectionString: url, max, connectionTimeoutMillis: timeoutMs, allowExitOnIdle: true };
  let pool: Pool | undefined;
  return {
    async open() {
      if (pool === undefined) {
        const pg = await loadDriver();
        pool ??= new pg.Pool(options).on('error', ignore).on('connect', (client) => client.on('error', ignore));
      }
      const client = await pool.connect();
      return { client, release: (fate) => client.release(fate === 'close' || (pool?.idleCount ?? 0) >= maxIdle) };
    },
    count: () => pool?.totalCount ?? 0,
    uncached: (text, values) => [text, values],
    close: async () => (pool?.ending ? undefined : pool?.end()),
  };
}

/** A connection for each statement, which is cheap where Hyperdrive keeps the pool. */
export function singleUseConnections(url: string, timeoutMs: number): Connections {
  return {
    async open() {
      const pg = await loadDriver();
      const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: timeoutMs });
      await client.on('error', ignore).connect();
      return { client, release: () => void client.end().catch(ignore) };
    },
    count: () => 0,
    uncached,
    close: async () => {},
  };
}

const READ = /^(?:\s|--.*\n|\/\*[^*]*\*\/)*(?:(with)\s+(recursive\s)?|(?=select\b|\())/i;

/**
 * Hyperdrive caches reads by text and parameters for a minute, unless they name a volatile function. A CTE
 * that is never evaluated adds both such a function and a parameter that no other statement has.
 */
function uncached(text: string, values: unknown[]): [string, unknown[]] {
  const start = READ.exec(text);
  if (start === null) return [text, values];
  const cte = `with ${start[2] ?? ''}uncached as (select random(), $${values.length + 1}::text)`;
  const joint = start[1] === undefined ? ' ' : ', ';
  return [cte + joint + text.slice(start[0].length), [...values, crypto.randomUUID()]];
}
