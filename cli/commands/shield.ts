import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { serve } from '@hono/node-server';
import { createShield } from '../../functions/shield/shield.ts';
import { readSettings } from '../../shared/runtime/settings.ts';
import { redisAddress } from '../../shared/stores.ts';
import { UsageFailure } from '../failure.ts';
import { Flags } from '../flags.ts';
import { stopSignal } from '../stop-signal.ts';

export const help = `Usage: breakwater shield --origin URL [flags]

Puts the page cache in front of a site, and with --max-active a waiting room too. The room needs REDIS_URL or Upstash's
settings, and BREAKWATER_ROOM_SECRET. BREAKWATER_ORIGIN_SECRET is sent to the origin in Breakwater-Secret.

  --origin URL            where the site really is
  --port N                (PORT, else 8787)
  --host ADDRESS          the address to listen on (127.0.0.1; in a container use 0.0.0.0)
  --cookie PREFIX         only such cookies make a page personal (all but analytics'); repeat it for more
  --max-active N          how many visitors may be inside at once
  --admit-per-second N    how many may come in each second (10)
  --session-seconds N     how long a silent visitor stays inside (300)
  --opens-at TIME         such as 2030-05-01T09:00:00Z
  --bypass PATH           needs no place, such as /health or '/assets/*'; repeat it for more
  --cached-pages-wait     make visitors wait even for pages that are cached
  --shop NAME, --color CSS, --background CSS    for the waiting page`;

/** Any other flag asks for a waiting room. */
const PROXY_FLAGS = ['origin', 'port', 'host', 'cookie'];

export async function run(args: string[]): Promise<number> {
  const { env } = process;
  const flags = new Flags(args, help);
  const origin = flags.text('origin');
  if (origin === undefined) throw new UsageFailure('Say where the site is, with --origin URL.');
  const hasRoom = flags.given.some((name) => !PROXY_FLAGS.includes(name));
  if (hasRoom && !(flags.text('max-active') && env.BREAKWATER_ROOM_SECRET)) {
    throw new UsageFailure('A waiting room needs --max-active, and BREAKWATER_ROOM_SECRET in the environment.');
  }
  const room = {
    secret: env.BREAKWATER_ROOM_SECRET?.split(',') ?? [],
    maxActive: Number(flags.text('max-active')),
    admitPerSecond: Number(flags.text('admit-per-second') ?? 10),
    sessionSeconds: Number(flags.text('session-seconds') ?? 300),
    opensAt: flags.text('opens-at'),
    bypass: flags.all('bypass'),
    page: { shop: flags.text('shop'), color: flags.text('color'), background: flags.text('background') },
  };
  const shield = createShield({
    origin,
    originSecret: env.BREAKWATER_ORIGIN_SECRET || undefined,
    redis: hasRoom || env.REDIS_URL || env.UPSTASH_REDIS_REST_URL ? redisAddress(readSettings(env)) : undefined,
    room: hasRoom ? room : undefined,
    cache: { cookies: flags.all('cookie')?.map((prefix) => new RegExp(`^${prefix.replace(/\W/g, '\\$&')}`)) },
    cachedPagesWait: flags.has('cached-pages-wait'),
    env,
  });
  const port = flags.integer('port', 0, 65_535, env.PORT ?? 8787);
  const host = flags.text('host') ?? '127.0.0.1';
  const stopped = once(stopSignal(), 'abort');
  // Longer than the minute for which load balancers keep an idle connection.
  const serverOptions = { keepAliveTimeout: 65_000 };
  const server = serve({ fetch: shield.fetch, port, hostname: host, serverOptions });
  await once(server, 'listening');
  const { port: bound } = server.address() as AddressInfo;
  console.log(`Shielding ${origin} on ${host}, port ${bound}, with ${hasRoom ? 'a' : 'no'} waiting room.`);
  await shield.room?.status().catch((error: Error) => {
    console.error(`The room cannot reach Redis, and takes a tenth of its limits until it can. ${error.message}`);
  });
  await stopped;
  // A stream that never ends must not keep the process from stopping.
  await once(server.close(), 'close', { signal: AbortSignal.timeout(10_000) }).catch(() => {});
  await shield.close();
  return 0;
}
