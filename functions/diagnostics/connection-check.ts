import type { Stores } from '../../shared/stores.ts';
import { failed, ok, type Verdict, warning } from './finding.ts';

// The reserved concurrency of both functions in serverless.yml.
const USUAL_LAMBDA_INSTANCES = 192;
// During a deploy, the old instance and the new one.
const FEWEST_INSTANCES = 2;

// The least of the server's, the database's and the role's limits, where -1 is none.
const LIMITS = `
  select least(
      current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int,
      (select nullif(datconnlimit, -1) from pg_database where datname = current_database()),
      (select nullif(rolconnlimit, -1) from pg_roles where rolname = session_user)) as allowed,
    (select count(*)::int from pg_stat_activity where datname is not null and usename is not null) as used`;

const REMEDY = 'Put a pooler in front of PostgreSQL, raise its limit, or lower BREAKWATER_BULKHEAD_RUNNING.';

/** Compares the connections that a fleet of `instances` keeps with those that the server allows. */
export async function checkConnections({ database, runtime }: Stores, instances?: number): Promise<Verdict> {
  const each = database.connectionsKept;
  const fleet = instances ?? (runtime.freezes ? USUAL_LAMBDA_INSTANCES : FEWEST_INSTANCES);
  const { allowed, used } = await database.one<{ allowed: number; used: number }>(LIMITS);
  const server = `the server allows ${allowed}, with ${used} in use`;
  const needs = `${fleet} instances need ${fleet * each}`;
  if (await database.isBehindPooler()) return ok(`${needs} of the pooler, whose limit is not shown; ${server}`);
  if (fleet * each <= allowed) return ok(`${each} an instance, so ${Math.floor(allowed / each)} fit: ${server}`);
  // A number that was not given is only a guess.
  return (instances === undefined ? warning : failed)(`${needs}, and ${server}`, REMEDY);
}
