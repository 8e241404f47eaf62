import { globSync, readFileSync } from 'node:fs';
import { dirname, join, parse, relative, resolve } from 'node:path';

const ALL = '?all';

/** Imports that give a file as a string or, for a pattern that ends in `?all`, its files as strings by their names. */
export const TEXT_IMPORT = /\.(lua|sql|html|css|browser\.js)(\?all)?$/;

export const projectDir = join(import.meta.dirname, '../..');

/** Such an import's path within the project, whose own path is thus never read as a pattern. */
export function locateText(specifier: string, importer: string): string {
  return relative(projectDir, resolve(dirname(importer), specifier));
}

export function textModule(path: string): string {
  const read = (file: string): string => readFileSync(join(projectDir, file), 'utf8');
  if (!path.endsWith(ALL)) return exporting(read(path));
  const paths = globSync(path.slice(0, -ALL.length), { cwd: projectDir }).sort();
  const files = Object.fromEntries(paths.map((file) => [parse(file).name, read(file)]));
  if (Object.keys(files).length < paths.length) throw new Error(`Two of the files in ${path} have one name.`);
  return exporting(files);
}

function exporting(value: unknown): string {
  return `export default ${JSON.stringify(value)};`;
}
