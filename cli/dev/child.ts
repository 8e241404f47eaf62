import { type SpawnOptions, spawn } from 'node:child_process';
import { Failure } from '../failure.ts';

const START_TIMEOUT_MS = 120_000;
const STOP_TIMEOUT_MS = 10_000;
const MAX_OUTPUT_CHARS = 1_000_000;

export interface ChildOptions {
  name: string;
  command: string;
  args: string[];
  spawn: SpawnOptions;
  /** What the program prints once it serves. */
  ready: RegExp;
  stopSignal: NodeJS.Signals;
  /** Receives what the program prints after that. */
  onOutput?: (text: string) => void;
}

export interface Child {
  pid: number;
  exited: Promise<void>;
  output(): string;
  signal(name: NodeJS.Signals): void;
  stop(): Promise<void>;
}

/**
 * Runs a shell script when this process ends, however it ends: the shell waits on a pipe that only we hold open.
 * Returns the function that calls it off.
 */
export function onOwnDeath(script: string, ...args: string[]): () => void {
  const shell = spawn('/bin/sh', ['-c', `read _; ${script}`, 'breakwater-watchdog', ...args], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  shell.unref();
  return () => shell.kill('SIGKILL');
}

/** Starts a server that cannot outlive us. It has its own process group, so Ctrl-C leaves the order of stopping to us. */
export async function startChild(options: ChildOptions): Promise<Child> {
  const running = spawn(options.command, options.args, { stdio: 'pipe', ...options.spawn, detached: true });
  const { pid } = running;
  if (pid === undefined) {
    const cause = await new Promise<Error>((resolve) => running.once('error', resolve));
    throw new Failure(`${options.name} did not start: ${cause.message}`);
  }
  const dismissWatchdog = onOwnDeath('kill -s "$1" "$2"; kill -s CONT "$2"', options.stopSignal.slice(3), String(pid));
  running.once('exit', dismissWatchdog);
  const exited = new Promise<void>((resolve) => running.once('close', () => resolve()));

  let output = '';
  const child: Child = {
    pid,
    exited,
    output: () => output,
    signal: (name) => running.kill(name),
    async stop() {
      running.kill(options.stopSignal);
      running.kill('SIGCONT');
      const timer = setTimeout(() => running.kill('SIGKILL'), STOP_TIMEOUT_MS);
      await exited;
      clearTimeout(timer);
    },
  };

  let serving = false;
  const timer = setTimeout(child.stop, START_TIMEOUT_MS);
  await new Promise<void>((resolve) => {
    const collect = (text: string): void => {
      output = (output + text).slice(-MAX_OUTPUT_CHARS);
      if (serving) options.onOutput?.(text);
      else if (options.ready.test(output)) {
        serving = true;
        resolve();
      }
    };
    for (const stream of [running.stdout, running.stderr]) stream?.setEncoding('utf8').on('data', collect);
    void exited.then(resolve);
  });
  clearTimeout(timer);
  if (!serving) throw new Failure(`${options.name} did not start:\n${output.trim()}`);
  return child;
}
