import { afterAll, afterEach, expect, test } from 'vitest';
import { startChild } from '../../../cli/dev/child.ts';
import { breakwater } from '../../support/command.ts';
import { startFleet } from '../../support/fleet.ts';
import { PATIENT, startStores } from '../../support/stores.ts';

const stores = await startStores();
const fleet = await startFleet({ env: { ...stores.env, ...PATIENT } });
afterAll(() => fleet.stop().then(stores.stop));
afterEach(() => stores.faults.postgres.heal());

const env = { BREAKWATER_URL: fleet.url, BREAKWATER_ADMIN_KEY: stores.env.BREAKWATER_ADMIN_KEY };
const rehearse = (flags) => breakwater(['rehearse', ...flags.split(' ')], { env });

async function expectNoTrace() {
  for (const table of ['sales', 'reservations', 'orders', 'entries']) {
    expect(await stores.sql(`select * from breakwater.${table}`)).toEqual([]);
  }
  expect((await fleet.server.get('/v1/order-events')).body.items).toEqual([]);
}

test('sells exactly the units, reports latencies and leaves nothing behind', async () => {
  const { code, output } = await rehearse('--shoppers 500 --units 20');
  expect(code, output).toBe(0);
  expect(output).toMatch(/500 requests.*p99 [\d.]+ ms.*20 x 201.*20 sold, 0 held and 0 available of 20.*Passed/s);
  await expectNoTrace();
});

test('with --queue the crowd enters and polls, and the offers follow the draw', async () => {
  const { code, output } = await rehearse('--queue --shoppers 300 --units 20');
  expect(code, output).toBe(0);
  expect(output).toMatch(/Enter +300 requests.*Draw .*all 20.*Poll +300 requests.*20 sold, 0 held.*Passed/s);
  await expectNoTrace();
});

test('real shoppers have tokens and meet the rate limit, and the bill has what Redis counted', async () => {
  const meter = await stores.meter();
  const { code, output } = await rehearse('--shoppers 100 --real 100 --units 5');
  expect(code, output).toBe(0);
  expect(output).toMatch(/Sign in +100 requests.*1 x 401 unauthorized.*x 429 rate_limited.*Billed +506 requests/s);
  const ratio = Number(/(\d+) Redis commands/.exec(output)[1]) / (await meter.billedCommands());
  expect(ratio).toBeCloseTo(1, 1);
  await expectNoTrace();
});

test('real shoppers solve the challenge of a queue', async () => {
  const { code, output } = await rehearse('--queue --shoppers 20 --real 2 --units 5');
  expect(code, output).toBe(0);
  expect(output).toMatch(/2 x 403 challenge_required.*Enter +20 requests.*x 429 rate_limited.*Passed/s);
  await expectNoTrace();
});

test('fails when shoppers get a refusal that they should not', async () => {
  await using strict = await startFleet({ env: { ...stores.env, ...PATIENT, BREAKWATER_FEATURES_OFF: 'sessions' } });
  const { code, output } = await rehearse(`--url ${strict.url} --shoppers 3 --real 3`);
  expect([code, output]).toEqual([1, expect.stringContaining('"Sign in" was answered with 404 not_found, not 201')]);
  await expectNoTrace();
});

test("fails when the sale's counts disagree with its rows", async () => {
  const audit = stores.faults.postgres.holdRequest('is over the limit');
  const rehearsal = rehearse('--shoppers 3 --units 5');
  await audit.reached;
  await stores.sql('update breakwater.sale_items set sold = sold + 1');
  audit.release();
  expect(await rehearsal).toEqual({ code: 1, output: expect.stringContaining('sold is 3 by the rows') });
  await expectNoTrace();
});

test('Ctrl-C ends the crowd, and the sale is still removed', async () => {
  const firstHold = stores.faults.postgres.holdReply('breakwater.reserve');
  const rehearsal = await startChild({
    name: 'rehearse',
    command: process.execPath,
    args: ['dist/cli.js', 'rehearse', '--shoppers', '1000000'],
    spawn: { env },
    ready: /Rehearsing/,
    stopSignal: 'SIGINT',
  });
  await firstHold.reached;
  rehearsal.signal('SIGINT');
  firstHold.release();
  await rehearsal.exited;
  expect(rehearsal.output()).toMatch(/Failed: stopped after \d+ of 1000000 shoppers/);
  await expectNoTrace();
});
