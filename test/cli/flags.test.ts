import { expect, test } from 'vitest';
import { Flags } from '../../cli/flags.ts';

const help = `Usage: breakwater try --port N [flags]

  --port N          unlike --other N, this is a flag
  --shut, --open    Neither takes a value
  --shop NAME, --color CSS    both do`;

test("a command takes the flags in its help's rows", () => {
  const flags = new Flags('--port 1 --open --port=2 --color red'.split(' '), help);
  expect([flags.all('port'), flags.integer('port', 1, 9)]).toEqual([['1', '2'], 2]);
  expect([flags.has('shut'), flags.has('open')]).toEqual([false, true]);
  expect([flags.text('shop'), flags.text('color')]).toEqual([undefined, 'red']);
});

test('a flag that the help only mentions can be neither given nor read', () => {
  expect(() => new Flags(['--other', '1'], help)).toThrow("Unknown option '--other'");
  expect(() => new Flags([], help).text('other')).toThrow('The help has no flag --other.');
});
