import { createRequire } from 'node:module';
import { type Child, startChild } from './child.ts';
import type { Launch } from './launch.ts';
import { freePort, LOOPBACK, whilePortsAreTaken } from './ports.ts';
import { startWorkerd } from './workerd.ts';

export const RUNTIMES = ['workers', 'lambda', 'node'] as const;
export type Runtime = (typeof RUNTIMES)[number];

const BUNDLES: Record<Runtime, string> = { workers: 'worker.js', lambda: 'lambda.js', node: 'node.js' };

export interface InstanceOptions {
  runtime: Runtime;
  /** All that the instance sees of the environment. */
  env: Record<string, string>;
  /** A free one when left out. */
  port?: number;
  /** The path of another bundle with the same exports as the app's own. */
  bundle?: string;
  onOutput?: (text: string) => void;
}

export interface Instance extends Child {
  url: string;
  port: number;
  /** Fires the scheduled function as the platform would, and waits for its end. */
  runScheduled(): Promise<void>;
}

/** Runs one instance of a built bundle in a process of its own. */
export function startInstance(options: InstanceOptions): Promise<Instance> {
  return whilePortsAreTaken(() => start(options));
}

async function start(options: InstanceOptions): Promise<Instance> {
  const launch: Launch = {
    ...options,
    port: options.port ?? (await freePort()),
    cronPort: await freePort(),
    bundle: options.bundle ?? builtFile(BUNDLES[options.runtime]),
  };
  const child = await (options.runtime === 'workers' ? startWorkerd(launch) : startHost(options.runtime, launch));
  return {
    ...child,
    url: `http://${LOOPBACK}:${launch.port}`,
    port: launch.port,
    async runScheduled() {
      const response = await fetch(`http://${LOOPBACK}:${launch.cronPort}/`, { method: 'POST' });
      const detail = await response.text();
      if (!response.ok) throw new Error(`The scheduled function failed: ${detail}`);
    },
  };
}

function startHost(runtime: Runtime, { bundle, port, cronPort, env, onOutput }: Launch): Promise<Child> {
  return startChild({
    name: `The ${runtime} instance`,
    command: process.execPath,
    args: [builtFile('host.js'), runtime, bundle, String(port), String(cronPort)],
    spawn: { env },
    ready: /^serving$/m,
    stopSignal: 'SIGKILL',
    onOutput,
  });
}

function builtFile(name: string): string {
  return createRequire(import.meta.url).resolve(`#dist/${name}`);
}
