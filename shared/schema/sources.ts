import routineFiles from '../*/sql/*.sql?all';
import migrationFiles from '../postgres/migrations/*.sql?all';

/** One file of SQL, named as the file is. */
export interface Source {
  name: string;
  sql: string;
}

/** Tables, indexes, triggers and data. Each is applied once, in the order of their names. */
export const migrations: Source[] = listed(migrationFiles);

/** Functions and views, from each feature's `sql` folder. Each is applied again whenever its file changes. */
export const routines: Source[] = listed(routineFiles);

function listed(files: Record<string, string>): Source[] {
  // A checkout on Windows must give the same digests.
  return Object.entries(files).map(([name, sql]) => ({ name, sql: sql.replaceAll('\r\n', '\n') }));
}
