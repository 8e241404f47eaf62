import { Ratelimit } from '@upstash/ratelimit';
import { Redis } from '@upstash/redis';
import * as fc from 'fast-check';
import { afterAll, afterEach, expect, test } from 'vitest';
import { sha1 } from '../../../shared/redis/node/script-translator.ts';
import { callers } from '../../support/callers.ts';
import { startStores } from '../../support/stores.ts';

const stores = await startStores();
afterAll(stores.stop);
afterEach(() => stores.faults.redis.heal());

const { UPSTASH_REDIS_REST_URL: url, UPSTASH_REDIS_REST_TOKEN: token } = stores.env;
const { withToken } = callers((path, init) => fetch(url + path, init), {});
const front = withToken(token);
const sdk = (options = {}) =>
  new Redis({ url, token, retry: false, enableAutoPipelining: false, automaticDeserialization: false, ...options });
const locking = (body) => `#!lua flags=allow-key-locking\n${body}`;
const run = async (...command) => (await front.post('/', command)).body;

test('any text comes back as it went in, with and without base64', async () => {
  const clients = [sdk(), sdk({ responseEncoding: 'base64' })];
  const roundTrip = fc.asyncProperty(fc.string({ unit: 'grapheme' }), async (text) => {
    await clients[0].set('text', text);
    for (const client of clients) expect(await client.get('text')).toBe(text);
  });
  await fc.assert(roundTrip, { seed: 1, numRuns: 30 });
});

test('refuses a wrong token, a malformed body and a command that would block the connection', async () => {
  expect((await withToken('wrong').post('/', ['PING'])).status).toBe(401);
  for (const body of ['{', '[]', '{"a":1}', '[["GET"]]', '["BLPOP","list",0]']) {
    expect(await front.post('/', body)).toMatchObject({ status: 400, body: { error: expect.any(String) } });
  }
});

test.each(['/pipeline', '/multi-exec'])('%s goes on after a command that fails', async (path) => {
  const { body } = await front.post(path, [
    ['hset', path, 'field', 1],
    ['incr', path],
    ['hgetall', path],
  ]);
  expect(body).toEqual([{ result: 1 }, { error: expect.stringMatching(/^WRONGTYPE/) }, { result: ['field', '1'] }]);
});

test('a transaction with an unknown command is discarded whole', async () => {
  const { status } = await front.post('/multi-exec', [['set', 'discarded', 1], ['nonsense']]);
  expect([status, await stores.redis.get('discarded')]).toEqual([400, null]);
});

test('a key-locking script is known by the hash of its own text', async () => {
  const script = locking('return 7');
  expect((await run('EVALSHA', sha1(script), 0)).error).toMatch(/^NOSCRIPT/);
  expect(await run('SCRIPT', 'LOAD', script)).toEqual({ result: sha1(script) });
  expect(await run('EVALSHA', sha1(script), 0)).toEqual({ result: 7 });
});

test.each([
  `redis.call('GET', 'other')`,
  `redis.call('set', 'other', 1)`,
  `redis.call('DEL', KEYS[1], 'other')`,
  `redis.call('RENAME', KEYS[1], 'other')`,
  `redis.call('XREAD', 'STREAMS', 'other', 0)`,
  `redis.pcall('GET', 'other')`,
])('a key-locking script may not run %s', async (call) => {
  expect((await run('EVAL', locking(`return ${call}`), 1, 'mine')).error).toMatch(/^ERR Dynamic keys are not allowed/);
});

test('declared keys and commands without keys are allowed, and errors name the right line', async () => {
  const body = `redis.call('TIME') redis.call('MSET', KEYS[1], 'a', KEYS[2], 'b') return redis.call('MGET', unpack(KEYS))`;
  expect(await run('EVAL', locking(body), 2, 'one', 'two')).toEqual({ result: ['a', 'b'] });
  expect((await run('EVAL', locking('\nreturn nil + 1'), 0)).error).toMatch(/user_script:3/);
});

test('a call from Lua may have 4,000 arguments, and no more', async () => {
  const push = (count) => {
    const body = locking(`return redis.call('RPUSH', KEYS[1], unpack(ARGV))`);
    return sdk().eval(body, [`list-${count}`], Array(count - 2).fill('x'));
  };
  expect(await push(4000)).toBe(3998);
  await expect(push(4001)).rejects.toThrow('4000 arguments at most');
});

test('@upstash/ratelimit costs one call, and the commands that Upstash bills for it', async () => {
  const limiter = new Ratelimit({ redis: sdk(), limiter: Ratelimit.fixedWindow(5, '10000 d'), timeout: 0 });
  await limiter.limit('caller');
  const meter = await stores.meter();
  expect(await limiter.limit('caller')).toMatchObject({ success: true, remaining: 3 });
  expect([meter.redisCalls.length, await meter.billedCommands()]).toEqual([1, 2]);
});
