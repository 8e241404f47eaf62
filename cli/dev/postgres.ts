import { execFileSync, type SpawnOptions, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, open, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { Failure } from '../failure.ts';
import { startChild } from './child.ts';
import { freePort, LOOPBACK, whilePortsAreTaken } from './ports.ts';
import { isRoot, locate, POSTGRES } from './programs.ts';
import type { LocalStore, StoreOptions } from './redis.ts';

const USER = 'breakwater';
const LOCALE = process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8';

/** How PostgreSQL's programs are run, and the name under which they see our folder. */
interface Launch {
  postgres: string;
  dir: string;
  spawn: SpawnOptions;
}

export async function startPostgres(options: StoreOptions): Promise<LocalStore> {
  const { path, env } = await locate(POSTGRES);
  const dir = resolve(options.dir);
  await mkdir(dir, { recursive: true, mode: 0o700 });
  const folder = await open(dir);
  try {
    const launch: Launch = { postgres: path, dir, spawn: { cwd: '/', env: { ...env, LC_ALL: LOCALE } } };
    if (isRoot) {
      // PostgreSQL refuses to run as root, so it runs as the folder's owner, and a new folder goes to `nobody`.
      // That user may be unable to walk down to it (under /root, say), so it gets the folder already open.
      if ((await folder.stat()).uid === 0) await folder.chown(idOfNobody('-u'), idOfNobody('-g'));
      const { uid, gid } = await folder.stat();
      launch.dir = '/proc/self/fd/3';
      launch.spawn = { ...launch.spawn, uid, gid, stdio: ['ignore', 'pipe', 'pipe', folder.fd] };
    }
    if (!existsSync(join(dir, 'cluster'))) await createCluster(launch, options);
    return await whilePortsAreTaken(() => serve(launch, options));
  } finally {
    await folder.close();
  }
}

function idOfNobody(flag: '-u' | '-g'): number {
  return Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
}

/** Builds the cluster under another name, so that an interrupted first start leaves no half of one. */
async function createCluster(launch: Launch, { dir, password }: StoreOptions): Promise<void> {
  await rm(join(dir, 'unfinished'), { recursive: true, force: true });
  await writeFile(join(dir, 'password'), password);
  const flags = {
    pgdata: join(launch.dir, 'unfinished'),
    pwfile: join(launch.dir, 'password'),
    username: USER,
    // A Worker connects once per statement, and no Hyperdrive pool stands here to spare it SCRAM's key stretching.
    auth: 'md5',
    encoding: 'UTF8',
    'lc-messages': 'C',
  };
  const args = ['--no-sync', ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`)];
  const { status, stderr, error } = spawnSync(join(dirname(launch.postgres), 'initdb'), args, launch.spawn);
  await rm(join(dir, 'password'));
  if (status !== 0) throw new Failure(`PostgreSQL could not create its data in ${dir}:\n${error?.message ?? stderr}`);
  await rename(join(dir, 'unfinished'), join(dir, 'cluster'));
}

async function serve(launch: Launch, options: StoreOptions): Promise<LocalStore> {
  const { password, port = await freePort(), settings } = options;
  const config = {
    listen_addresses: LOOPBACK,
    port,
    unix_socket_directories: '',
    max_connections: 400,
    // The role has the name of our schema, so by default a shop's own "products" and "orders" would mean ours.
    search_path: 'public,"$user"',
    ...settings,
  };
  const child = await startChild({
    name: 'PostgreSQL',
    command: launch.postgres,
    args: ['-D', join(launch.dir, 'cluster'), ...Object.entries(config).map(([name, value]) => `--${name}=${value}`)],
    spawn: launch.spawn,
    ready: /ready to accept connections/,
    stopSignal: 'SIGINT',
  });
  return { ...child, url: `postgres://${USER}:${password}@${LOOPBACK}:${port}/postgres` };
}
