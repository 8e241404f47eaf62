import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, afterEach, expect, test, vi } from 'vitest';
import { bundle } from '../../cli/build/bundle.ts';
import { connectStores } from '../../shared/stores.ts';
import { eventually } from '../support/eventually.ts';
import { startFleet } from '../support/fleet.ts';
import { scratchDir } from '../support/scratch.ts';
import { PATIENT, startStores } from '../support/stores.ts';

const stores = await startStores({ migrated: false });
afterAll(stores.stop);
afterEach(() => void vi.unstubAllEnvs());

const env = { ...stores.env, ...PATIENT };

test('on Workers, the plain form finishes background work, and shares no socket between requests', async () => {
  using dir = scratchDir();
  const source = `
    import { connectStores } from ${JSON.stringify(join(import.meta.dirname, '../../shared/stores.ts'))};
    let stores;
    export default {
      async fetch(request, env) {
        const { runtime, redis, database } = (stores ??= connectStores(env));
        runtime.defer('counting', scheduler.wait(50).then(() => redis.command('INCR', ['deferred'])));
        return Response.json(await database.one('select 1 as one'));
      },
    };`;
  writeFileSync(join(dir.path, 'shop.js'), source);
  await bundle('workers', { entryPoints: [join(dir.path, 'shop.js')], outfile: join(dir.path, 'worker.js') });
  await using fleet = await startFleet({ runtime: 'workers', env, bundle: join(dir.path, 'worker.js') });
  for (let n = 0; n < 3; n++) expect((await fleet.public.get('/')).body).toEqual({ one: 1 });
  await eventually(async () => expect(await stores.redis.get('deferred')).toBe('3'));
});

test('on Lambda, a call waits for its background work, even if that makes calls of its own', async () => {
  vi.stubEnv('AWS_LAMBDA_FUNCTION_NAME', 'shop');
  const { runtime } = connectStores(env);
  const events = [];
  const refresh = async () => {
    await runtime.complete(() => sleep(10));
    events.push('refreshed');
  };
  await runtime.complete(async () => runtime.defer('refreshing', refresh()));
  expect(events).toEqual(['refreshed']);
});

test('on Lambda, an instance keeps one connection, however many it has used', async () => {
  vi.stubEnv('AWS_LAMBDA_FUNCTION_NAME', 'shop');
  const { database } = connectStores({ ...env, DATABASE_URL: `${stores.directDatabaseUrl}?application_name=frozen` });
  await Promise.all([1, 2, 3].map(() => database.query('select pg_sleep(0.1)')));
  const open = `select from pg_stat_activity where application_name = 'frozen'`;
  // Sooner than the pool closes idle connections by itself.
  await eventually(async () => expect(await stores.sql(open)).toHaveLength(1), { timeoutMs: 8000 });
  await database.close();
});
