import { startStores } from '../support/stores.ts';
import { startTcpDelay } from './tcp-delay.ts';

const COMMAND_COMPLETE = 'C'.charCodeAt(0);

/** The tests' stores, with a delay that reaches Redis over TCP too, and a count of the rows in PostgreSQL's replies. */
export async function startBenchStores() {
  const stores = await startStores();
  const tcp = await startTcpDelay(stores.redis);
  stores.onStop(tcp.stop);
  stores.env.REDIS_TCP_URL = tcp.url;

  const { postgres } = stores.faults;
  const pass = postgres.pass.bind(postgres);
  let rows = 0;
  postgres.pass = async (statement: string, apply) => {
    const reply = await pass(statement, apply);
    if (reply) rows += rowsIn(reply);
    return reply;
  };

  return Object.assign(stores, {
    rowCount: () => rows,
    setDelay(redisMs: number, postgresMs = 0) {
      stores.faults.redis.delay(redisMs);
      postgres.delay(postgresMs);
      tcp.delayMs = redisMs;
    },
  });
}

/** A reply ends with a tag such as `SELECT 20` or `UPDATE 1`. */
function rowsIn(reply: Buffer) {
  for (let at = 0; at + 5 <= reply.length; at += 1 + reply.readUInt32BE(at + 1)) {
    if (reply[at] !== COMMAND_COMPLETE) continue;
    return Number(/(\d+)\0$/.exec(reply.toString('latin1', at + 5, at + 1 + reply.readUInt32BE(at + 1)))?.[1] ?? 0);
  }
  return 0;
}
