import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Child, startChild } from './child.ts';
import { freePort, LOOPBACK, whilePortsAreTaken } from './ports.ts';
import { locate, REDIS } from './programs.ts';

export interface LocalStore extends Child {
  url: string;
}

export interface StoreOptions {
  dir: string;
  password: string;
  /** A free one when left out. */
  port?: number;
  /** Server settings beyond the defaults. */
  settings?: Record<string, string>;
}

export async function startRedis({ dir, password, port: wanted, settings }: StoreOptions): Promise<LocalStore> {
  const { path, env } = await locate(REDIS);
  await mkdir(dir, { recursive: true, mode: 0o700 });
  return whilePortsAreTaken(async () => {
    const port = wanted ?? (await freePort());
    const config = { bind: LOOPBACK, port, requirepass: password, ...settings };
    // In a file, since any user can read a command line.
    const lines = Object.entries(config).map(([name, value]) => `${name} "${value}"\n`);
    await writeFile(join(dir, 'redis.conf'), lines.join(''), { mode: 0o600 });
    const child = await startChild({
      name: 'Redis',
      command: path,
      args: ['redis.conf'],
      spawn: { cwd: dir, env },
      ready: /Ready to accept connections/,
      stopSignal: 'SIGTERM',
    });
    return { ...child, url: `redis://:${password}@${LOOPBACK}:${port}` };
  });
}
