import { spawnSync } from 'node:child_process';
import { globSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { EXPORT_SOURCES } from '../support/export-sources.ts';
import { scratchDir } from '../support/scratch.ts';

const PAGES = ['README.md', 'docs/*.md', 'examples/*/*.md'];
const SOURCES = ['{functions,shared,cli}/**/*.d.ts', 'examples/*/*.ts', 'test/snippets/!(*.test).ts'];

/** Each snippet as a module of its own, on the lines that it has in its page, so that errors point into the page. */
function snippetsOf(page: string) {
  const text = readFileSync(page, 'utf8');
  return [...text.matchAll(/^ *```(?:ts|typescript)\n(.*?)^ *```/gms)].map(({ 1: code, index }, n) => ({
    file: `${page}.${n + 1}.ts`,
    code: `${text.slice(0, index).replace(/[^\n]/g, '')}\n${code}export {};`,
  }));
}

const paths = Object.fromEntries(Object.entries(EXPORT_SOURCES).map(([name, file]) => [name, [file]]));

test("the docs' TypeScript snippets and the examples compile under strict, against the package's exports", () => {
  using dir = scratchDir();
  const snippets = globSync(PAGES).flatMap(snippetsOf);
  expect(snippets.map(({ file }) => file)).toContain('docs/locks.md.1.ts');
  for (const { file, code } of snippets) {
    mkdirSync(dirname(join(dir.path, file)), { recursive: true });
    writeFileSync(join(dir.path, file), code);
  }
  const config = {
    extends: resolve('tsconfig.json'),
    compilerOptions: { strict: true, noUnusedLocals: false, paths },
    include: ['**/*.md.*.ts'],
    files: globSync(SOURCES).map((file) => resolve(file)),
  };
  writeFileSync(join(dir.path, 'tsconfig.json'), JSON.stringify(config));
  symlinkSync(resolve('node_modules'), join(dir.path, 'node_modules'));

  const { stdout, status } = spawnSync('tsc', { cwd: dir.path, encoding: 'utf8' });
  expect(stdout, 'A name that is left to the reader goes in test/snippets/readers-names.ts').toBe('');
  expect(status).toBe(0);
});
