import { copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bundle } from '../../cli/build/bundle.ts';
import { startChild } from '../../cli/dev/child.ts';
import { freePort } from '../../cli/dev/ports.ts';
import { eventually } from '../support/eventually.ts';
import { scratchDir } from '../support/scratch.ts';
import { PATIENT, startStores } from '../support/stores.ts';

test("the example serves a table of the shop's own, and follows what is written to it", async () => {
  await using stores = await startStores();
  const [dir, port] = [scratchDir(), await freePort()];
  const outfile = join(dir.path, 'server.mjs');
  const alias = { 'breakwater/cache': './exports/cache.ts', 'breakwater/node': './functions/node.ts' };
  await bundle('node', { entryPoints: ['examples/brands/server.js'], alias, outfile });
  await copyFile('examples/brands/schema.sql', join(dir.path, 'schema.sql'));
  const env = { ...stores.env, ...PATIENT, PORT: String(port) };
  const server = await startChild({
    name: 'The example',
    command: process.execPath,
    args: [outfile],
    spawn: { env },
    ready: /acme/,
    stopSignal: 'SIGKILL',
  });
  stores.onStop(() => server.stop().then(dir.remove));

  const shows = (slug: string, expected) =>
    eventually(async () =>
      expect(await (await fetch(`http://127.0.0.1:${port}/brands/${slug}`)).json()).toMatchObject(expected),
    );
  await eventually(async () => (await stores.redis.exists('bw:cache:bloom:brands:live:v2')) === 1);
  await shows('acme', { error: expect.any(String) });
  await stores.sql(`insert into brands values ('acme', 'Acme')`);
  await shows('acme', { name: 'Acme', tier: 'memory' });
  await stores.sql(`update brands set slug = 'acme-ltd', name = 'Acme Ltd'`);
  await shows('acme-ltd', { name: 'Acme Ltd' });
  await shows('acme', { error: expect.any(String) });
  await expect(stores.sql(`select breakwater.attach('brands', 'brands')`)).rejects.toThrow(/no column 'id'/);
});
