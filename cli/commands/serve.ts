import { once } from 'node:events';
import { startServer } from '../../functions/node.ts';
import { Flags } from '../flags.ts';
import { stopSignal } from '../stop-signal.ts';

export const help = `Usage: breakwater serve [flags]

Runs the app on Node, with the stores and keys that the environment names. It does not migrate.

  --port N          (PORT, else 8787)
  --host ADDRESS    the address to listen on (127.0.0.1; in a container use 0.0.0.0)
  --no-cron         do not run the scheduled function`;

export async function run(args: string[]): Promise<number> {
  const flags = new Flags(args, help);
  const port = flags.integer('port', 0, 65_535, process.env.PORT ?? 8787);
  const host = flags.text('host') ?? '127.0.0.1';
  const stopped = once(stopSignal(), 'abort');
  const server = await startServer({ port, host, env: process.env, cron: !flags.has('no-cron') });
  console.log(`Breakwater is listening on ${host}, port ${server.port}.`);
  await stopped;
  await server.close();
  console.log('Breakwater has stopped.');
  return 0;
}
