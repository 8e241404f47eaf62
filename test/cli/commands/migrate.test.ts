import { expect, test } from 'vitest';
import { migrations, routines } from '../../../shared/schema/sources.ts';
import { breakwater } from '../../support/command.ts';
import { eventually } from '../../support/eventually.ts';
import { createInstance } from '../../support/instance.ts';
import { scratchDir, secret } from '../../support/scratch.ts';
import { PATIENT, startStores } from '../../support/stores.ts';

test('runs that overlap apply each migration once, and until then the app names the remedy', async () => {
  await using stores = await startStores({ migrated: false });
  const env = { DATABASE_URL: stores.env.DATABASE_URL };
  const { admin } = createInstance(stores, PATIENT);
  expect((await admin.get('/v1/admin/products')).body.detail).toContain('breakwater migrate');
  expect((await breakwater(['migrate', '--check'], { env })).code).toBe(1);

  // The first run is held inside its transaction until the second has asked for the same lock.
  const firstCommit = stores.faults.postgres.holdRequest(/^commit/);
  const first = breakwater(['migrate'], { env });
  await firstCommit.reached;
  const secondStart = stores.faults.postgres.holdRequest('create schema');
  const second = breakwater(['migrate'], { env });
  await secondStart.reached;
  secondStart.release();
  firstCommit.release();

  const runs = await Promise.all([first, second]);
  expect(runs.map(({ code }) => code)).toEqual([0, 0]);
  const applied = runs.flatMap(({ output }) => output.match(/(?<=^Applied {2}).*/gm) ?? []);
  expect(applied.toSorted()).toEqual([...migrations, ...routines].map(({ name }) => name).toSorted());
  expect((await breakwater(['migrate', '--check'], { env })).code).toBe(0);
  expect((await admin.get('/v1/admin/products')).status).toBe(200);
});

test('a role that may create no schema is told so, and can migrate one that it is given', async () => {
  await using stores = await startStores({ migrated: false });
  const url = Object.assign(new URL(stores.env.DATABASE_URL), { username: `shop_${secret()}`, password: secret() });
  const env = { DATABASE_URL: url.href };
  await stores.sql(`create role ${url.username} login password '${url.password}'`);
  expect(await breakwater(['migrate'], { env })).toEqual({
    code: 1,
    output: expect.stringMatching(/^breakwater: Preparing the schema failed.*permission denied for database \w+\n$/),
  });
  await stores.sql(`create schema breakwater authorization ${url.username}`);
  expect((await breakwater(['migrate'], { env })).code).toBe(0);
});

test("a migration may wait for longer than the role's statement timeout", async () => {
  await using stores = await startStores({ migrated: false });
  const holder = await stores.pool.connect();
  await holder.query('select pg_advisory_lock(25207)');
  const DATABASE_URL = `${stores.directDatabaseUrl}?statement_timeout=2000`;
  const run = breakwater(['migrate'], { env: { DATABASE_URL } });
  const overdue = `select from pg_stat_activity
    where datname = current_database() and wait_event = 'advisory' and query_start < now() - interval '2.2 s'`;
  await eventually(async () => (await stores.sql(overdue)).length > 0).finally(() => holder.release(true));
  expect((await run).code).toBe(0);
});

test.each([
  ['_missing', 'does not exist'],
  ['?sslmode=verify-full&sslrootcert=system', 'does not support SSL'],
])('with %s after the address, it says in words why it cannot connect', async (suffix, reason) => {
  await using stores = await startStores({ migrated: false });
  const env = { DATABASE_URL: stores.directDatabaseUrl + suffix };
  expect(await breakwater(['migrate'], { env })).toEqual({ code: 1, output: expect.stringContaining(reason) });
});

test('names the missing setting, and keeps the password out of a failure', async () => {
  using dir = scratchDir();
  expect(await breakwater(['migrate'], { cwd: dir.path })).toEqual({
    code: 1,
    output: 'breakwater: DATABASE_URL must be set.\n',
  });

  await using stores = await startStores({ migrated: false });
  stores.faults.postgres.down();
  const { code, output } = await breakwater(['migrate'], { env: stores.env });
  expect([code, output]).toEqual([1, expect.stringContaining('PostgreSQL failed')]);
  expect(output).not.toContain(new URL(stores.env.DATABASE_URL).password);
});
