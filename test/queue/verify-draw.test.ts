import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { startShop, times } from '../sales/sale-kit.ts';
import { breakwater } from '../support/command.ts';
import { eventually } from '../support/eventually.ts';
import { startFleet } from '../support/fleet.ts';
import { scratchDir } from '../support/scratch.ts';
import { openDraw, orderOf } from './queue-kit.ts';

const stores = await startShop();
const api = await startFleet({ env: stores.env });
const dir = scratchDir();
afterAll(() => api.stop().then(stores.stop).then(dir.remove));

test('repeats a draw with no key, and notices each way of tampering with it', async () => {
  const sale = await openDraw(api);
  const verify = (...flags) => breakwater(['verify-draw', sale.id, '--url', api.url, ...flags]);
  await times(30, (n) => sale.entry(`fan-${n}`));
  const { commitment } = await sale.draw();
  expect(await verify()).toEqual({ code: 1, output: expect.stringMatching(`not been made yet.*${commitment}`) });
  await sale.start();
  await eventually(async () => (await sale.status()).body.held === 10);

  const order = orderOf(await sale.draw());
  const file = join(dir.path, 'order.txt');
  const passed = await verify('--commitment', commitment, '--entry', order[6], '--out', file);
  expect(passed).toEqual({ code: 0, output: expect.stringMatching(/Offers +10.*number 7 of 30.*Passed/s) });
  expect(readFileSync(file, 'utf8')).toBe(`${order.join('\n')}\n`);

  await stores.sql('update breakwater.entries set early = false where id = $1', [order[20]]);
  await stores.sql('update breakwater.entries set settled_after = 1 - settled_after where settled_after < 2');
  await stores.sql(`update breakwater.queues set secret = 'another'`);
  await api.instances[0].restart();
  const failed = await verify('--commitment', commitment, '--entry', order[20]);
  expect(failed).toEqual({
    code: 1,
    output: expect.stringMatching(/digest.*seed.*an offer.*you saw.*not in the draw/),
  });
});

test('says what is wrong with its arguments', async () => {
  expect(await breakwater(['verify-draw'])).toEqual({ code: 2, output: expect.stringContaining('Name one sale') });
  const unknown = await breakwater(['verify-draw', 'none', '--url', api.url]);
  expect(unknown).toEqual({ code: 1, output: expect.stringContaining('404 not_found') });
});
