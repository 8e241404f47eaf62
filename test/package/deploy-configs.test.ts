import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { COMPATIBILITY_DATE } from '../../cli/dev/workerd.ts';
import { succeed } from '../support/command.ts';
import { scratchDir } from '../support/scratch.ts';

test('wrangler would upload the bundle that the tests run, with Hyperdrive bound', async () => {
  using dir = scratchDir();
  const output = await succeed(['wrangler', 'deploy', '--dry-run', '--outdir', dir.path]);
  expect(output).toContain('env.HYPERDRIVE');
  expect(output).not.toContain('WARNING');
  expect(readFileSync(join(dir.path, 'worker.js')).equals(readFileSync('dist/worker.js'))).toBe(true);
  expect(readFileSync('wrangler.toml', 'utf8')).toContain(`compatibility_date = "${COMPATIBILITY_DATE}"`);
});

test('osls packages a capped HTTP function and a scheduled one from the bundle alone', async () => {
  using dir = scratchDir();
  const names = readFileSync('serverless.yml', 'utf8').match(/(?<=env:)\w+/g);
  await succeed(['osls', 'package', '--package', dir.path], {
    env: Object.fromEntries(names.map((name) => [name, 'unused'])),
  });

  const template = readFileSync(join(dir.path, 'cloudformation-template-update-stack.json'), 'utf8');
  expect(JSON.parse(template).Resources).toMatchObject({
    ApiLambdaFunction: { Properties: { Handler: 'dist/lambda.handler', ReservedConcurrentExecutions: 190 } },
    ApiLambdaFunctionUrl: { Properties: { AuthType: 'NONE' } },
    ScheduledLambdaFunction: { Properties: { Handler: 'dist/lambda.scheduled' } },
    ScheduledEventsRuleSchedule1: { Properties: { ScheduleExpression: 'rate(1 minute)' } },
  });

  // A zip file names its entries in plain text.
  const archive = readFileSync(join(dir.path, 'breakwater.zip'), 'latin1');
  for (const entry of ['dist/lambda.js', 'package.json']) expect(archive.includes(entry), entry).toBe(true);
  expect(archive.includes('node_modules')).toBe(false);
});
