import { Database } from '../../shared/postgres/database.ts';
import { Runtime } from '../../shared/runtime/runtime.ts';
import { readSettings, required } from '../../shared/runtime/settings.ts';
import { migrate, pendingMigrations } from '../../shared/schema/migrate.ts';
import { Flags } from '../flags.ts';
import { storeSettings } from '../store-access.ts';

export const help = `Usage: breakwater migrate [flags]

Brings the schema "breakwater" in DATABASE_URL up to date in one transaction: new migrations, and the
functions that have changed. Two runs at once are safe.

  --check           change nothing, and exit with 1 if the schema is behind
  --data-dir DIR    without DATABASE_URL: where the running "breakwater dev" keeps its keys (.breakwater)`;

export async function run(args: string[]): Promise<number> {
  const flags = new Flags(args, help);
  const settings = readSettings(storeSettings(flags.text('data-dir')));
  const database = new Database({ url: required(settings, 'databaseUrl') }, new Runtime(settings));
  if (!flags.has('check')) await migrate(database, (name) => console.log(`Applied  ${name}`));
  const missing = await pendingMigrations(database);
  for (const { name } of missing) console.log(`Missing  ${name}`);
  if (missing.length > 0) return 1;
  console.log('The schema is up to date.');
  return 0;
}
