import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeEach, expect, test } from 'vitest';
import { projectDir } from '../../cli/build/text-files.ts';
import { Progress } from '../../cli/import/progress.ts';
import { writeCatalogFile } from '../bench/catalog-file.ts';
import { breakwater } from '../support/command.ts';
import { startFleet } from '../support/fleet.ts';
import { scratchDir } from '../support/scratch.ts';
import { startStores } from '../support/stores.ts';
import { fixturePath, productsOf } from './read.ts';

const stores = await startStores();
const env = { ...stores.env, BREAKWATER_TIMEOUT_MS: '10000' };
const fleet = await startFleet({ env });
const scratch = scratchDir();
const TMPDIR = join(scratch.path, 'tmp');
const path = join(scratch.path, 'products.csv');
const commandEnv = { BREAKWATER_ADMIN_KEY: env.BREAKWATER_ADMIN_KEY, TMPDIR };
mkdirSync(TMPDIR);

afterAll(async () => {
  await fleet.stop();
  await stores.stop();
  scratch.remove();
});
beforeEach(() => stores.sql('delete from breakwater.products'));

async function runImport(file: string, flags: string[] = [], url = fleet.url) {
  const options = { cwd: scratch.path, env: commandEnv };
  const result = await breakwater(['import', file, '--currency', 'USD', '--url', url, ...flags], options);
  expect(readdirSync(TMPDIR)).toEqual([]);
  return result;
}

async function storedProducts() {
  const rows = await stores.sql(
    `select to_jsonb(p) - '{attributes,version,updated_at,size_kb}'::text[] as product from breakwater.products p`,
  );
  return Object.fromEntries(rows.map(({ product }) => [product.id, product]));
}

const saying = (code: number, words: string) => ({ code, output: expect.stringContaining(words) });

test.each(['shopify', 'woocommerce'])(
  'a scattered %s file of several batches gives what one request would',
  async (format) => {
    await writeCatalogFile(path, 4100, format);
    expect(await runImport(path)).toEqual(saying(0, `4,100 products with 8,200 variants (${format}); 4,100 new`));
    expect(await storedProducts()).toEqual(await productsOf(readFileSync(path)));
    expect(await runImport(path)).toEqual(saying(0, '; 0 new or changed'));
  },
);

test('a file of large products, with odd line separators in them, is cut to fit the requests', async () => {
  const rows = Array.from({ length: 16 }, (_, n) => `p${n},P,a\u2028b\u2029c${'語'.repeat(150_000)},1\n`);
  writeFileSync(path, `id,title,description,price\n${rows.join('')}`);
  expect(await runImport(path)).toEqual(saying(0, '16 products'));
  expect(await storedProducts()).toEqual(await productsOf(readFileSync(path)));
});

test('a fault in the last row keeps every batch from being sent', async () => {
  await writeCatalogFile(path, 4100);
  appendFileSync(path, 'product-7,,,,,,,XL,,,ask,\n');
  expect(await runImport(path)).toEqual(saying(1, 'error: Row 8202, "Variant Price": "ask" is not an amount in USD.'));
  expect(await storedProducts()).toEqual({});
});

test("the file is checked against the deployment's rule for ids", async () => {
  await using strict = await startFleet({ env: { ...env, BREAKWATER_PRODUCT_IDS: 'snowflake' } });
  const rows = Array.from({ length: 4100 }, (_, n) => `${1700000000000000000n + BigInt(n)},P,1\n`);
  writeFileSync(path, `id,title,price\n${rows.join('')}odd-one,P,1\n`);
  expect(await runImport(path, [], strict.url)).toEqual(saying(1, 'Row 4102, "id": "odd-one" will not do.'));
  expect(await storedProducts()).toEqual({});
});

test('a dry run prints counts and warnings, and writes nothing', async () => {
  const result = await runImport(fixturePath('woocommerce.csv'), ['--dry-run']);
  expect(result).toEqual(saying(0, '5 products with 4 variants'));
  expect(result.output).toContain('warning: Row 10, "Published": The variation is disabled');
  expect(await storedProducts()).toEqual({});
});

test("a batch is sent again when the database's answer is lost", async () => {
  const lost = stores.faults.postgres.holdReply('Anchor Lamp');
  const running = runImport(fixturePath('plain.csv'));
  await lost.reached;
  lost.drop();
  expect(await running).toEqual(saying(0, 'Imported 2 products'));
  expect(Object.keys(await storedProducts()).sort()).toEqual(['lamp', 'smock']);
});

test('a batch that fails for good says how far the import came, and the same command finishes it', async () => {
  await writeCatalogFile(path, 2500);
  await stores.sql(`
    create function refuse() returns trigger language plpgsql as $$ begin
      if (select count(*) from breakwater.products) > 2000 then raise 'full'; end if;
      return null;
    end $$;
    create trigger refuse after insert on breakwater.products execute function refuse()`);
  expect(await runImport(path)).toEqual(saying(1, 'At least 2000 of 2500 products are imported'));
  await stores.sql('drop function refuse cascade');
  expect(await runImport(path)).toEqual(saying(0, '; 500 new or changed'));
});

test('Ctrl-C ends it while a batch is on its way, and leaves no files', async () => {
  const held = stores.faults.postgres.holdRequest('Anchor Lamp');
  const args = [
    join(projectDir, 'dist/cli.js'),
    'import',
    fixturePath('plain.csv'),
    '--currency',
    'USD',
    '--url',
    fleet.url,
  ];
  const child = spawn(process.execPath, args, { cwd: scratch.path, env: commandEnv });
  await held.reached;
  child.kill('SIGINT');
  const [output, [code]] = await Promise.all([text(child.stderr), once(child, 'close')]);
  held.drop();
  expect({ code, output }).toEqual(saying(1, 'Stopped.\nAt least 0 of 2 products'));
  expect(readdirSync(TMPDIR)).toEqual([]);
});

test.each([
  ['a missing file', 'nothing.csv', [], saying(1, 'no such file')],
  ['a folder', '.', [], saying(1, 'is a folder')],
  ['two files', 'a.csv', ['b.csv'], saying(2, 'one file')],
  ['a bad flag', 'a.csv', ['--decimal', 'dot'], saying(2, '--decimal')],
])('%s is named', async (_, file, flags, expected) => {
  expect(await runImport(file, flags)).toEqual(expected);
});

test('on a terminal the bar redraws one line, and only when it has moved', () => {
  const writes = [];
  const progress = new Progress({ isTTY: true, write: (line) => writes.push(line) });
  for (const share of [0.5, 0.501, 1]) progress.show('Sending', share);
  expect(writes).toEqual([
    `\rSending  [${'#'.repeat(15)}${'-'.repeat(15)}]  50%`,
    `\rSending  [${'#'.repeat(30)}] 100%`,
  ]);
});
