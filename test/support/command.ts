import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectDir } from '../../cli/build/text-files.ts';
import { startChild } from '../../cli/dev/child.ts';
import { freePort, whilePortsAreTaken } from '../../cli/dev/ports.ts';
import { callers } from './callers.ts';
import { PATIENT } from './stores.ts';

const BUILT_CLI = [process.execPath, join(projectDir, 'dist/cli.js')];

// Only what finds programs and their cache: a developer's own DATABASE_URL or keys must never reach a test.
const { PATH, HOME, XDG_CACHE_HOME } = process.env;
const BARE_ENV = {
  PATH,
  HOME,
  XDG_CACHE_HOME,
  AWS_EC2_METADATA_DISABLED: 'true',
  CLOUDFLARE_CF_FETCH_ENABLED: 'false',
  WRANGLER_HIDE_BANNER: 'true', // The banner comes with a check for updates.
  WRANGLER_WRITE_LOGS: 'false',
  WRANGLER_SEND_METRICS: 'false',
  npm_config_update_notifier: 'false',
};

/** Runs a program to its end. `output` is both of its streams. */
export async function runProgram([command, ...args]: string[], { env = {}, cwd = undefined } = {}) {
  const child = spawn(command, args, { cwd, env: { ...BARE_ENV, ...env }, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => {
      output += text;
    });
  }
  const [code] = await once(child, 'close');
  return { code, output };
}

/** Resolves to the output, and throws it if the program fails. */
export async function succeed(command: string[], options?) {
  const { code, output } = await runProgram(command, options);
  if (code !== 0) throw new Error(`${command.join(' ')} exited with ${code}:\n${output}`);
  return output;
}

export const breakwater = (args: string[], options?) => runProgram([...BUILT_CLI, ...args], options);

/** Starts `breakwater dev` in `cwd`, and resolves once it has printed its banner. */
export async function startDev(cwd: string, flags: string[] = [], { env = {}, cli = BUILT_CLI } = {}) {
  const spawn = { cwd, env: { ...BARE_ENV, ...PATIENT, ...env } };
  const child = await whilePortsAreTaken(async () => {
    const [command, ...args] = [...cli, 'dev', '--port', String(await freePort()), ...flags];
    return startChild({ name: 'dev', command, args, spawn, ready: /Ctrl-C/, stopSignal: 'SIGINT' });
  });
  const running = JSON.parse(readFileSync(join(cwd, '.breakwater/running.json'), 'utf8'));
  return {
    ...child,
    ...callers((path, init) => fetch(running.urls[0] + path, init), running.env),
    urls: running.urls,
    env: running.env,
    [Symbol.asyncDispose]: child.stop,
  };
}
