import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { Webhook } from 'standardwebhooks';
import { afterAll, expect, test } from 'vitest';
import { runtimes, startFleet } from '../support/fleet.ts';
import { PATIENT, startStores } from '../support/stores.ts';
import { shelf } from './shelf.ts';

const stores = await startStores();
afterAll(stores.stop);

const newSecret = () => `whsec_${randomBytes(32).toString('base64')}`;
const KEYS = ['1', '2', '3', '9007199254740993', 'eu/1'];
const tables = { brands: 'id', 'shop.prices': (row) => `${row.region}/${row.id}` };
const debezium = (op, before, after, table = 'brands') => ({ op, before, after, source: { db: 'shop', table } });
const canal = (type, data, old = null) => ({
  type,
  data,
  old,
  database: 'shop',
  table: 'brands',
  pkNames: ['id'],
  isDdl: false,
});

test.each([
  ['a Debezium insert', debezium('c', null, { id: 1 }), ['1']],
  ['a wrapped Debezium update', { schema: {}, payload: debezium('u', { id: 1 }, { id: 2 }) }, ['1', '2']],
  ['a delete and its tombstone', [debezium('d', { id: 3 }, null), null], ['3']],
  ['a delete that names no row', debezium('d', null, null), KEYS],
  ['a truncate', debezium('t'), KEYS],
  ['a row without the key column', debezium('u', null, { name: 'Acme' }), KEYS],
  ['a 64-bit id', JSON.stringify(debezium('c', null, { id: 0 })).replace('"id":0', '"id":9007199254740993'), [KEYS[3]]],
  ['a key of two columns', debezium('c', null, { id: 1, region: 'eu' }, 'prices'), ['eu/1']],
  ['half of such a key', debezium('d', { id: 1 }, null, 'prices'), KEYS],
  ['the end of a transaction', { status: 'END', id: '571:53195832', event_count: 2 }, []],
  [
    'a key that comes as base64',
    {
      schema: { fields: [{ field: 'after', fields: [{ field: 'id', type: 'bytes' }] }] },
      payload: debezium('c', null, { id: 'AQ==' }),
    },
    KEYS,
  ],
  ['another table', debezium('d', null, null, 'customers'), []],
  [
    'a Canal update of two rows',
    canal('UPDATE', [{ id: '1' }, { id: '2' }], [{ name: 'x' }, { id: '3' }]),
    ['1', '2', '3'],
  ],
  ['Canal DDL', { ...canal('TRUNCATE', null), isDdl: true }, KEYS],
])('%s invalidates what it should', async (_name, message, expected) => {
  const { cache, rows, admin } = shelf(stores, { tables });
  await cache.getMany(KEYS);
  for (const key of KEYS) rows.set(key, 'new');
  expect((await admin.post('/v1/admin/changes', message)).status).toBe(200);
  expect([...(await cache.getMany(KEYS)).keys()]).toEqual(expected);
});

test('a batch with a message of neither kind is refused whole', async () => {
  const { admin, name } = shelf(stores, { tables });
  const reply = await admin.post('/v1/admin/changes', [debezium('c', null, { id: 1 }), { id: 1 }]);
  expect(reply).toMatchObject({ status: 422, body: { detail: expect.stringContaining('Message 2') } });
  expect(await stores.sql('select from breakwater.outbox where cache = $1', [name])).toEqual([]);
});

test('an admin can invalidate keys, a cache or tags over HTTP', async () => {
  const { cache, rows, admin, name } = shelf(stores, { tags: (key) => [`of ${key}`] });
  await cache.getMany(['a', 'b', 'c']);
  for (const [body, count] of [
    [{ cache: name, keys: ['a'] }, 1],
    [{ tags: ['of b'] }, 2],
    [{ cache: name }, 3],
  ]) {
    rows.set('a', 1).set('b', 1).set('c', 1);
    expect((await admin.post('/v1/admin/invalidations', body)).status).toBe(204);
    expect((await cache.getMany(['a', 'b', 'c'])).size).toBe(count);
  }
});

test('a signature takes the place of the key, if it is of this body, recent, and by the secret', async () => {
  const [secret, other] = [newSecret(), newSecret()];
  const body = JSON.stringify(debezium('c', null, { id: 1 }));
  async function statusOf({
    signedBy = secret,
    signed = body,
    ageMs = 0,
    env = { BREAKWATER_CHANGES_SECRET: secret },
  }) {
    const at = new Date(Date.now() - ageMs);
    const headers = {
      'webhook-id': 'msg_1',
      'webhook-timestamp': String(Math.floor(+at / 1000)),
      'webhook-signature': new Webhook(signedBy).sign('msg_1', at, signed),
    };
    return (await shelf(stores, { tables }, env).public.post('/v1/admin/changes', body, headers)).status;
  }
  const trials = [{}, { signedBy: other }, { signed: '{}' }, { ageMs: 600_000 }, { env: {} }];
  expect(await Promise.all(trials.map(statusOf))).toEqual([200, 401, 401, 401, 401]);
});

test.each(runtimes)("on %s, the relay signs Canal's messages and posts them", async (runtime) => {
  const env = { ...stores.env, ...PATIENT, BREAKWATER_CHANGES_SECRET: newSecret() };
  await using fleet = await startFleet({ runtime, env });
  const relay = (lines) =>
    new Promise((resolve) => {
      const options = { env: { ...env, BREAKWATER_URL: fleet.url } };
      const child = execFile(process.execPath, ['examples/canal-relay/relay.js'], options, (_error, _out, log) =>
        resolve(log),
      );
      child.stdin.end(lines.map((line) => JSON.stringify(line)).join('\n'));
    });
  const update = canal('UPDATE', [{ id: '靴' }]);
  expect(await relay([update, update])).toBe('');
  expect(await relay([update, { id: 1 }])).toContain('neither Debezium');
});
