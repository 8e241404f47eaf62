import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { freePort } from '../../cli/dev/ports.ts';
import { startRedis } from '../../cli/dev/redis.ts';
import { parseTcpAddress } from '../../shared/redis/address.ts';
import { connectStores } from '../../shared/stores.ts';
import { succeed } from '../support/command.ts';
import { eventually } from '../support/eventually.ts';
import { startFleet } from '../support/fleet.ts';
import { scratchDir, secret } from '../support/scratch.ts';
import { PATIENT, startStores } from '../support/stores.ts';

const stores = await startStores();
afterAll(stores.stop);

const env = { ...stores.env, ...PATIENT, ...stores.tcpEnv };
const lease = { owner: 'ann', leaseId: 'a', ttlMs: 60_000 };

function open(settings) {
  const { redis } = connectStores({ ...env, ...settings }, { writeLog() {} });
  onTestFinished(() => redis.close());
  return redis;
}

test('an address gives its hosts, login and database', async () => {
  expect(parseTcpAddress('rediss://[::1]/3')).toMatchObject({ hosts: [{ host: '::1', port: 6379 }], tls: true, db: 3 });
  expect(parseTcpAddress('redis+sentinel://:pw@a,b:1/main?sentinelPassword=s')).toMatchObject({
    hosts: [
      { host: 'a', port: 26_379 },
      { host: 'b', port: 1 },
    ],
    password: 'pw',
    leaderName: 'main',
    sentinelPassword: 's',
  });
  const text = fc.string({ unit: 'grapheme', minLength: 1 });
  const property = fc.property(text, text, (username, password) => {
    const url = `redis://${encodeURIComponent(username)}:${encodeURIComponent(password)}@host`;
    expect(parseTcpAddress(url)).toMatchObject({ username, password });
  });
  await fc.assert(property, { seed: 1 });
});

test.each([
  ['localhost:6379', 'must be'],
  ['redis://:hunter2@a,b', 'several hosts'],
  ['redis://:hunter2@a:99999', 'bad host or port'],
  ['redis://:hunter2%@a', '%25'],
  ['redis://:hunter2@a/one', 'number of a database'],
  ['redis://:hunter2@a?tls=true', 'no parameters'],
  ['redis+sentinel://:hunter2@a,b', 'name the leader'],
])('%s is refused at the start, and not quoted', (REDIS_URL, reason) => {
  expect(() => open({ REDIS_URL })).toThrow(reason);
  expect(() => open({ REDIS_URL })).not.toThrow('hunter2');
});

test("a shop's own REDIS_URL is left alone when Upstash is set", async () => {
  expect(await open({ ...stores.env, REDIS_URL: 'anything' }).command('PING', [])).toBe('PONG');
});

test('a wrong password is named, and a database that is not there is never swapped for another', async () => {
  const wrong = Object.assign(new URL(env.REDIS_URL), { password: 'wrong' }).href;
  await expect(open({ REDIS_URL: wrong }).command('PING', [])).rejects.toThrow('WRONGPASS');
  await expect(open({ REDIS_URL: `${env.REDIS_URL}/99` }).command('SET', ['a', 1])).rejects.toThrow('out of range');
  await open({ REDIS_URL: `${env.REDIS_URL}/2` }).command('SET', ['a', 1]);
  expect(await stores.redis.exists('a')).toBe(0);
});

test('a Redis that hangs ends calls at their deadline, and is used again when it is back', async () => {
  using dir = scratchDir();
  const server = await startRedis({ dir: dir.path, password: secret() });
  onTestFinished(server.stop);
  const redis = open({ REDIS_URL: server.url, BREAKWATER_TIMEOUT_MS: 200, BREAKWATER_BREAKER_OPEN_MS: 50 });
  await eventually(() => redis.command('PING', []));
  server.signal('SIGSTOP');
  for (let n = 0; n < 2; n++) await expect(redis.command('PING', [])).rejects.toThrow('took longer');
  await expect(redis.optional().command('PING', [])).rejects.toThrow('just failed');
  // This one times out before it has a connection, and must not be sent later.
  await expect(redis.command('INCR', ['late'])).rejects.toThrow('took longer');
  server.signal('SIGCONT');
  expect(await eventually(() => redis.optional().command('EXISTS', ['late']))).toBe(0);
});

test.each(['node', 'lambda'])('on %s, TLS works, and only with a certificate that is trusted', async (runtime) => {
  using dir = scratchDir();
  const [key, certificate, port] = [join(dir.path, 'key.pem'), join(dir.path, 'cert.pem'), await freePort()];
  const request = 'openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=redis'.split(' ');
  await succeed([...request, '-addext', 'subjectAltName=IP:127.0.0.1', '-keyout', key, '-out', certificate]);
  const settings = { 'tls-port': port, 'tls-key-file': key, 'tls-cert-file': certificate, 'tls-auth-clients': 'no' };
  const server = await startRedis({ dir: dir.path, password: 'pw', settings });
  onTestFinished(server.stop);

  const secure = { ...env, REDIS_URL: `rediss://:pw@127.0.0.1:${port}` };
  await using trusting = await startFleet({ runtime, env: { ...secure, NODE_EXTRA_CA_CERTS: certificate } });
  await using wary = await startFleet({ runtime, env: secure });
  expect((await trusting.server.post('/v1/locks/a/acquire', lease)).status).toBe(200);
  expect((await wary.server.post('/v1/locks/a/acquire', lease)).body.detail).toMatch(/self.signed certificate/);
});

test('the Worker has no client for plain Redis, and says so', async () => {
  expect(readFileSync('dist/worker.js', 'utf8')).not.toContain('sentinelCommandTimeout');
  expect(readFileSync('dist/lambda.js', 'utf8')).toContain('sentinelCommandTimeout');
  await using fleet = await startFleet({ runtime: 'workers', env });
  expect((await fleet.public.get('/health')).body.detail).toContain('needs Node or Lambda');
});
