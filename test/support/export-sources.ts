import { join, resolve } from 'node:path';
import manifest from '../../package.json' with { type: 'json' };

/** The source file behind each import, such as `breakwater/cache`. An export's types lie at the path of its source. */
export const EXPORT_SOURCES = Object.fromEntries(
  Object.entries(manifest.exports).map(([name, { types }]) => [
    join(manifest.name, name),
    resolve(types.replace('dist/types/', '').replace('.d.ts', '.ts')),
  ]),
);
