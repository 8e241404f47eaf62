import { once } from 'node:events';
import { createServices } from '../../functions/services.ts';
import { migrate } from '../../shared/schema/migrate.ts';
import { startDemoShop } from '../demo-shop/demo-shop.ts';
import { formatBanner } from '../dev/banner.ts';
import { DataDir } from '../dev/data-dir.ts';
import { DEMO, loadDemo } from '../dev/demo-data.ts';
import { type Instance, RUNTIMES, type Runtime } from '../dev/instance.ts';
import { checkPort, LOOPBACK } from '../dev/ports.ts';
import { Stack } from '../dev/stack.ts';
import { startStripeUnlessSet } from '../dev/stripe/stand-in.ts';
import { Failure } from '../failure.ts';
import { Flags } from '../flags.ts';
import { stopSignal } from '../stop-signal.ts';
import { patiently } from '../store-access.ts';

const MAX_INSTANCES = 64;

export const help = `Usage: breakwater dev [flags]

Starts Redis, PostgreSQL and the app on 127.0.0.1, migrates, and loads a demo catalogue and sale.

  --port N          the first port (8787)
  --instances N     separate instances on consecutive ports (1)
  --runtime NAME    workers, lambda or node (node)
  --data-dir DIR    where data and generated keys are kept (.breakwater)
  --no-demo         load no demo
  --no-cron         do not run the scheduled function

With DATABASE_URL set it starts no PostgreSQL and loads no demo. With UPSTASH_REDIS_REST_URL and
UPSTASH_REDIS_REST_TOKEN set it starts no Redis, nor with REDIS_URL on node and lambda. The app's other settings
are passed on to it. The signal USR2 starts a store again after it was killed.
Unless STRIPE_SECRET_KEY and STRIPE_WEBHOOK_SECRET are set, payments go to a local stand-in for Stripe.`;

interface Options {
  runtime: Runtime;
  ports: number[];
  dataDir: DataDir;
  demo: boolean;
  cron: boolean;
}

export async function run(args: string[]): Promise<number> {
  const options = readOptions(args);
  await refuseConflicts(options);
  const stopped = once(stopSignal(), 'abort').then(() => 0);
  const stack = new Stack();
  process.on('SIGUSR2', () => stack.restartStores());
  try {
    const allDead = start(stack, options).then((instances) => Promise.all(instances.map(({ exited }) => exited)));
    return await Promise.race([stopped, allDead.then(() => 1)]);
  } finally {
    await stack.stop();
  }
}

async function start(stack: Stack, { runtime, ports, dataDir, demo, cron }: Options): Promise<Instance[]> {
  console.log('Starting the stores...');
  const env = await stack.startStores(dataDir, runtime);
  const stripe = await startStripeUnlessSet(env, dataDir.path, `http://${LOOPBACK}:${ports[0]}`);
  if (stripe) stack.onStop(stripe.stop);
  Object.assign(env, stripe?.env);
  // Building the services also names a bad setting once, before each instance would.
  const { database } = createServices(patiently(env));
  await migrate(database).finally(() => database.close());
  if (demo) await loadDemo(patiently(env));

  const instances = await Promise.all(ports.map((port) => stack.startInstance({ runtime, env, port })));
  const urls = instances.map(({ url }) => url);
  stack.onStop(dataDir.announce({ urls, env }));
  if (cron) await stack.startCron();
  const shopUrl = demo ? await openShop(stack, urls, env) : undefined;
  console.log(formatBanner({ runtime, urls, dataDir: dataDir.path, env, shopUrl }));
  return instances;
}

async function openShop(stack: Stack, [apiUrl = '']: string[], env: Record<string, string>): Promise<string> {
  const { BREAKWATER_SERVER_KEY: serverKey = '', BREAKWATER_ADMIN_KEY: adminKey = '' } = env;
  const shop = await startDemoShop({ apiUrl, serverKey, adminKey, saleId: DEMO.saleId });
  stack.onStop(shop.close);
  return shop.url;
}

function readOptions(args: string[]): Options {
  const flags = new Flags(args, help);
  const runtime = flags.oneOf('runtime', RUNTIMES, 'node');
  const count = flags.integer('instances', 1, MAX_INSTANCES, 1);
  const firstPort = flags.integer('port', 1, 65_536 - count, 8787);
  return {
    runtime,
    ports: Array.from({ length: count }, (_, offset) => firstPort + offset),
    dataDir: new DataDir(flags.text('data-dir')),
    demo: !flags.has('no-demo') && !process.env.DATABASE_URL,
    cron: !flags.has('no-cron'),
  };
}

async function refuseConflicts({ ports, dataDir }: Options): Promise<void> {
  const other = dataDir.running();
  if (other) {
    throw new Failure(`Process ${other.pid} is using ${dataDir.path}. Stop it, or choose another --data-dir.`);
  }
  const refusals: string[] = [];
  for (const port of ports) {
    await checkPort(port).catch(({ code }) => {
      refusals.push(`Port ${port} ${code === 'EADDRINUSE' ? 'is already in use' : `cannot be used (${code})`}.`);
    });
  }
  if (refusals.length > 0) throw new Failure(`${refusals.join(' ')} Choose another with --port.`);
}
