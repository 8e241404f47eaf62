import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { startChild } from '../../cli/dev/child.ts';
import { freePort, LOOPBACK, whilePortsAreTaken } from '../../cli/dev/ports.ts';
import { locate, REDIS } from '../../cli/dev/programs.ts';
import { startRedis } from '../../cli/dev/redis.ts';
import { eventually } from '../support/eventually.ts';
import { scratchDir, secret } from '../support/scratch.ts';

const portOf = ({ url }) => new URL(url).port;

/** A leader, its replica and three Sentinels that are ready to promote the replica. */
export async function startSentinels() {
  const dir = scratchDir();
  const [password, sentinelPassword] = [secret(), secret()];
  const settings = { save: '', masterauth: password, 'repl-diskless-sync-delay': '0' };
  const start = (name) => startRedis({ dir: join(dir.path, name), password, settings });
  const [leader, replica] = await Promise.all([start('leader'), start('replica')]);
  const promoted = new Redis(replica.url).on('error', () => {});
  await promoted.replicaof(LOOPBACK, portOf(leader));
  await eventually(async () => (await promoted.info('replication')).includes('master_link_status:up'));

  const config = [
    `bind ${LOOPBACK}`,
    `requirepass ${sentinelPassword}`,
    `sentinel monitor main ${LOOPBACK} ${portOf(leader)} 2`,
    `sentinel auth-pass main ${password}`,
    'sentinel down-after-milliseconds main 2000',
    'sentinel failover-timeout main 3000',
  ];
  const sentinels = await Promise.all([0, 1, 2].map((n) => startSentinel(join(dir.path, `sentinel-${n}`), config)));
  const clients = sentinels.map(({ port }) => new Redis({ host: LOOPBACK, port, password: sentinelPassword }));
  for (const client of clients) {
    const count = async (kind) => (await client.call('SENTINEL', kind, 'main')).length;
    await eventually(async () => (await count('sentinels')) === 2 && (await count('replicas')) === 1);
  }
  const hosts = sentinels.map(({ port }) => `${LOOPBACK}:${port}`);
  return {
    url: `redis+sentinel://:${password}@${hosts}/main?sentinelPassword=${sentinelPassword}`,
    /** A client of the replica. */
    promoted,
    killLeader: () => leader.signal('SIGKILL'),
    /** The old leader stays up, and for a while goes on taking writes. */
    askForFailover: () => eventually(() => clients[0].call('SENTINEL', 'FAILOVER', 'main')),
    async [Symbol.asyncDispose]() {
      for (const client of [promoted, ...clients]) client.disconnect();
      await Promise.all([leader, replica, ...sentinels].map((child) => child.stop()));
      dir.remove();
    },
  };
}

async function startSentinel(dir: string, config: string[]) {
  const { path, env } = await locate(REDIS);
  await mkdir(dir);
  return whilePortsAreTaken(async () => {
    const port = await freePort();
    await writeFile(join(dir, 'sentinel.conf'), [`port ${port}`, ...config, ''].join('\n'));
    const options = { command: path, args: ['sentinel.conf', '--sentinel'], spawn: { cwd: dir, env } };
    return { port, ...(await startChild({ name: 'Sentinel', ...options, ready: /\+monitor/, stopSignal: 'SIGTERM' })) };
  });
}
