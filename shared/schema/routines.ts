// Keeps the database's functions and views the same as their files.
import type { Query } from '../postgres/database.ts';
import { hexDigest } from '../runtime/text.ts';
import { routines, type Source } from './sources.ts';

interface Found {
  kind: 'function' | 'view';
  signature: string;
}

/** What the database has under `name`, the newest first: a function for each list of arguments, or a view. */
const named = (name: string): string => `
  select 'function' as kind, oid::regprocedure::text as signature, md5(prosrc) as body, age(xmin) from pg_proc
  where pronamespace = 'breakwater'::regnamespace and proname = ${name}
  union all
  select 'view', oid::regclass::text, '', age(xmin) from pg_class
  where relnamespace = 'breakwater'::regnamespace and relkind = 'v' and relname = ${name}
  order by age`;

const NAMED = named('$1::text');

// One that was dropped or edited by hand counts as changed.
const INTACT = `
  select name, digest from breakwater.routines routine
  where body in (select body from (${named('routine.name')}) found)`;

const RECORD = `
  insert into breakwater.routines select $1::text, $2, body from (${NAMED} limit 1) found
  on conflict (name) do update set digest = excluded.digest, body = excluded.body
  returning 1`;

const RETIRE = 'delete from breakwater.routines where name <> all ($1) returning name';

// "create or replace" cannot change a function's result or the names of its arguments, nor a view's columns.
const CANNOT_REPLACE = ['42P13', '42P16'];

export async function changedRoutines(query: Query): Promise<Source[]> {
  const intact = new Map((await query<{ name: string; digest: string }>(INTACT)).map((row) => [row.name, row.digest]));
  const digests = await Promise.all(routines.map(digestOf));
  return routines.filter(({ name }, index) => intact.get(name) !== digests[index]);
}

/** Replaces it in place where it can, which keeps its grants and the triggers that use it. Call it in a transaction. */
export async function applyRoutine(query: Query, routine: Source): Promise<void> {
  await query('savepoint routine');
  try {
    await query(routine.sql);
  } catch (error) {
    if (!CANNOT_REPLACE.includes((error as { code: string }).code)) throw error;
    await query('rollback to routine');
    await drop(query, await query<Found>(NAMED, [routine.name]));
    await query(routine.sql);
  }
  await query('release routine');
  const recorded = await query(RECORD, [routine.name, await digestOf(routine)]);
  if (recorded.length === 0) throw new Error('a file must define the function or view that it is named for');
}

/** Drops the earlier argument lists of the changed routines, and the routines that no longer have a file. */
export async function dropOutdated(query: Query, changed: Source[]): Promise<void> {
  const retired = await query<{ name: string }>(RETIRE, [routines.map(({ name }) => name)]);
  const found: Found[] = [];
  for (const { name } of changed) found.push(...(await query<Found>(NAMED, [name])).slice(1));
  for (const { name } of retired) found.push(...(await query<Found>(NAMED, [name])));
  await drop(query, found);
}

/** Those of a kind go in one statement, since one may depend on another. */
async function drop(query: Query, found: Found[]): Promise<void> {
  for (const kind of ['view', 'function']) {
    const signatures = found.filter((one) => one.kind === kind).map(({ signature }) => signature);
    if (signatures.length > 0) await query(`drop ${kind} ${signatures.join(', ')}`);
  }
}

function digestOf({ sql }: Source): Promise<string> {
  return hexDigest('SHA-256', sql);
}
