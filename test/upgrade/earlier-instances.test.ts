// During a deploy, instances of the release send their statements to the new schema.
import { afterAll, expect, test } from 'vitest';
import { migrate } from '../../shared/schema/migrate.ts';
import { restoreRelease, statements, upgradedInstance } from './stored-release.ts';

// The errors that the release answers with 503 `schema_behind`.
const isRefusal = ({ code, message }) => /^(3F000|42P01|42883|42703)/.test(code) && message.includes('breakwater');

const stores = await restoreRelease();
afterAll(stores.stop);

/** New ids, times and counters differ from one run to the next. */
const steady = (key: string, value: unknown) => {
  if (/^(token|leftMs|msLeft|etag|epoch|seq)$/.test(key)) return typeof value;
  if (typeof value !== 'string') return value;
  return value.replace(/[\da-f]{8}-[\da-f-]{27}/g, 'an id').replace(/\d{4}-\d\d-\d\d[T ][\d:.]+/g, 'a time');
};

async function attempt({ text, values }) {
  const client = await stores.pool.connect();
  try {
    await client.query('begin');
    return JSON.parse(JSON.stringify((await client.query(text, values)).rows, steady));
  } finally {
    await client.query('rollback');
    client.release();
  }
}

const cases = [];
for (const statement of statements) cases.push({ ...statement, before: await attempt(statement) });
await migrate(upgradedInstance(stores).services.database);

test.each(cases)('$text with $values answers as before, or is refused', async ({ before, ...statement }) => {
  const after = await attempt(statement).catch((error) => (isRefusal(error) ? before : Promise.reject(error)));
  expect(after).toMatchObject(before);
});
