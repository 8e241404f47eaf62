import { expect, test } from 'vitest';
import { breakwater } from '../support/command.ts';

test('every command in the help has help of its own', async () => {
  const names = (await breakwater(['--help'])).output.match(/(?<=^ {2})[\w-]+/gm);
  expect(names).toEqual(expect.arrayContaining(['dev', 'serve', 'migrate', 'import', 'doctor', 'rehearse', 'disown']));
  for (const name of names) {
    expect(await breakwater([name, '--help'])).toEqual({
      code: 0,
      output: expect.stringContaining(`breakwater ${name}`),
    });
  }
});

test.each([
  ['launch', 'There is no command "launch"'],
  ['dev --colour', "Unknown option '--colour'"],
  ['dev --runtime deno', '--runtime must be one of workers, lambda, node'],
  ['dev --port 80x', '--port must be a whole number'],
  ['dev --instances 0', '--instances must be a whole number from 1 to 64'],
  ['rehearse --shoppers 1000001', '--shoppers must be a whole number from 1 to 1000000'],
  ['doctor --url shop', '"shop" is not an address'],
])('breakwater %s says what is wrong and exits with 2', async (line, message) => {
  expect(await breakwater(line.split(' '))).toEqual({ code: 2, output: expect.stringContaining(message) });
});
