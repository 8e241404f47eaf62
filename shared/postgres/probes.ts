// Each opens a connection of its own, since slow statements may hold all of the pool's.
import type { Connections } from './connections.ts';
import { faultOf, isFull } from './errors.ts';

/** A server that is full is up. */
export async function ping(connections: Connections, timeoutMs: number): Promise<void> {
  await processIds(connections, timeoutMs).catch((error: unknown) => isFull(error) || Promise.reject(error));
}

/** A pooler makes up the process id that it gives a client, since it has no one process to name. */
export async function isBehindPooler(connections: Connections, timeoutMs: number): Promise<boolean> {
  const { told, actual } = await processIds(connections, timeoutMs).catch((error: unknown) =>
    Promise.reject(faultOf(error)),
  );
  return told !== actual;
}

async function processIds(connections: Connections, timeoutMs: number): Promise<{ told: unknown; actual: unknown }> {
  const { client, release } = await connections.open();
  const [text, values] = connections.uncached('select pg_backend_pid() as pid', []);
  const statement = { text, values, query_timeout: timeoutMs };
  const { rows } = await client.query(statement).finally(() => release('close'));
  return { told: Reflect.get(client, 'processID'), actual: rows[0]?.pid };
}
