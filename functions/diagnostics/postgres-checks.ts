import type { Database } from '../../shared/postgres/database.ts';
import { pendingMigrations } from '../../shared/schema/migrate.ts';
import type { Stores } from '../../shared/stores.ts';
import { checkConnections } from './connection-check.ts';
import { distance, examine, type Finding, failed, ok, type Verdict, warning } from './finding.ts';

const REACH = 'Check DATABASE_URL (on Workers, the Hyperdrive binding) and that the database accepts connections.';

// Its answer differs every time, yet it names no function that would tell a cache so.
const LATEST_STATEMENT = 'select max(query_start)::text as at from pg_stat_activity';

export async function checkPostgres(stores: Stores, instances?: number): Promise<Finding[]> {
  const { database, runtime } = stores;
  const reach = await examine('PostgreSQL', REACH, () => distance(runtime.now, () => database.query('select 1')));
  if (reach.status === 'failed') return [reach];
  return [
    reach,
    await examine('Commits', REACH, () => checkCommits(database)),
    await examine('Connections', REACH, () => checkConnections(stores, instances)),
    await examine('Timeouts', REACH, () => checkTimeouts(stores)),
    await examine('Schema', REACH, () => checkSchema(database)),
    await examine('Query cache', REACH, () => checkQueryCache(database)),
    await examine('Notices', REACH, () => checkNotices(database)),
  ];
}

async function settingOf(database: Database, name: string): Promise<string> {
  return (await database.one<{ value: string }>('select current_setting($1) as value', [name])).value;
}

async function checkCommits(database: Database): Promise<Verdict> {
  if ((await settingOf(database, 'transaction_read_only')) === 'on') {
    return failed('the database is read-only', 'Connect to the primary, not to a replica.');
  }
  const isolation = await settingOf(database, 'transaction_isolation');
  if (!isolation.startsWith('read ')) {
    const remedy = `As the app's role, run "alter role session_user set default_transaction_isolation = 'read committed'".`;
    return failed(`transactions are ${isolation}, so shoppers who buy at once get errors`, remedy);
  }
  if ((await settingOf(database, 'synchronous_commit')) !== 'off') return ok('synchronous');
  return failed('a crash can lose holds and orders that were acknowledged', 'Set synchronous_commit to on.');
}

async function checkTimeouts({ database, runtime }: Stores): Promise<Verdict> {
  if (
    runtime.closesSockets &&
    (await settingOf(database, 'statement_timeout')) === '0' &&
    (await database.isBehindPooler())
  ) {
    return warning(
      'Hyperdrive may keep its connection when a call has timed out, and the statement then goes on',
      `As the app's role, run "alter role session_user set statement_timeout = '30s'".`,
    );
  }
  const interval = await settingOf(database, 'client_connection_check_interval');
  if (interval !== '0') return ok('a statement ends when its caller has given up');
  return warning(
    'statements that timed out go on waiting, and can use up the connections',
    `As the app's role, run "alter role session_user set client_connection_check_interval = 1000". ` +
      'Only new connections get it, so then reconnect any pooler (in PgBouncer: RECONNECT).',
  );
}

async function checkSchema(database: Database): Promise<Verdict> {
  const missing = await pendingMigrations(database);
  if (missing.length === 0) return ok('up to date');
  return failed(`behind by ${missing.length}, from ${missing[0]?.name} on`, 'Run "breakwater migrate".');
}

async function checkQueryCache(database: Database): Promise<Verdict> {
  const read = (): Promise<{ at: string | null }> => database.one(LATEST_STATEMENT);
  const [first, second] = [await read(), await read()];
  if (first.at !== second.at) return ok('reads reach the database');
  return failed('a repeated read was answered from a cache', 'Run "wrangler hyperdrive update ID --caching-disabled".');
}

async function checkNotices(database: Database): Promise<Verdict> {
  if (await database.hearsNotices()) return ok('an instance hears of its events, and sends their webhooks at once');
  return warning(
    "PostgreSQL's INFO messages do not arrive, so webhooks wait for the next scheduled run",
    'Connect directly, or through a pooler that passes them on.',
  );
}
