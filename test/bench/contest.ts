import { readFileSync } from 'node:fs';
import { startFleet } from '../support/fleet.ts';
import { JWT_ENV } from './credentials.ts';
import { rivalBundle } from './rivals/build.ts';

export const OURS = 'Breakwater';
export const OURS_OVER_TCP = 'Breakwater over TCP';

/** Breakwater's built bundle with default settings, or a rival's, by its file's name. */
export async function startEntrant(stores, name: string, { runtime, instances = 1, env = {} }) {
  const bundle = name.startsWith(OURS) ? undefined : await rivalBundle(name, runtime);
  const tcp = name === OURS_OVER_TCP && { ...stores.tcpEnv, REDIS_URL: stores.env.REDIS_TCP_URL };
  return startFleet({ runtime, instances, bundle, env: { ...stores.env, ...JWT_ENV, ...tcp, ...env } });
}

/** A scheduled run does only the jobs that were signalled, and rows seeded in SQL signal none. */
export async function runAllJobs(fleet) {
  const { status, body, text } = await fleet.admin.post('/v1/admin/jobs/run');
  if (status !== 200 || !body.ok) throw new Error(`The jobs failed: ${text}`);
}

/** Adds to the figures of `run` what it cost the stores and the server, for each 1,000 requests. */
export async function metered(stores, fleet, run) {
  const [meter, rowsBefore, before] = [await stores.meter(), stores.rowCount(), usageOf(fleet)];
  const figures = await run();
  const after = usageOf(fleet);
  const perThousand = (count: number) => (1000 * count) / figures.requests;
  return {
    ...figures,
    redisCalls: perThousand(meter.redisCalls.length),
    billed: perThousand(await meter.billedCommands()),
    statements: perThousand(meter.statements.length),
    rows: perThousand(stores.rowCount() - rowsBefore),
    cpuUs: (1000 * (after.cpuMs - before.cpuMs)) / figures.requests,
    peakMb: after.peakMb,
  };
}

/** For each delay, the entrants take turns, round after round. Returns each one's median of every figure. */
export async function contest(stores, names: string[], { delays = [2], rounds, warmUp, run, ...where }) {
  await using stack = new AsyncDisposableStack();
  const fleets = [];
  stores.setDelay(0);
  for (const name of names) {
    fleets.push(stack.use(await startEntrant(stores, name, where)));
    await warmUp(fleets.at(-1), name);
  }
  const heats = [];
  for (const delayMs of delays) {
    stores.setDelay(delayMs);
    const results = names.map(() => []);
    for (let round = 0; round < rounds; round++) {
      for (const [index, fleet] of fleets.entries())
        results[index].push(await undisturbed(() => run(fleet, names[index])));
    }
    const figures = Object.fromEntries(names.map((name, index) => [name, medians(results[index])]));
    heats.push({ runtime: where.runtime, delayMs, figures });
  }
  return heats;
}

/** On a virtual machine, a turn is taken again, up to twice, if the host stole over 3% of a core during it. */
export async function undisturbed(run) {
  const stolenMs = () =>
    process.platform === 'linux' ? 10 * Number(readFileSync('/proc/stat', 'utf8').split(/\s+/)[8]) : 0;
  for (let attempt = 1; ; attempt++) {
    const [stolenBefore, startedAt] = [stolenMs(), performance.now()];
    const figures = await run();
    if (attempt === 3 || stolenMs() - stolenBefore <= 0.03 * (performance.now() - startedAt)) return figures;
  }
}

export function median(values: number[]) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

export function medians(rounds) {
  return Object.fromEntries(Object.keys(rounds[0]).map((key) => [key, median(rounds.map((figures) => figures[key]))]));
}

/** Of the first instance, from /proc. Elsewhere the figures are left blank. */
export function usageOf(fleet) {
  if (process.platform !== 'linux') return { cpuMs: Number.NaN, peakMb: Number.NaN, residentMb: Number.NaN };
  const read = (file: string) => readFileSync(`/proc/${fleet.instances[0].pid()}/${file}`, 'utf8');
  const [user, system] = read('stat').split(') ')[1].split(' ').slice(11, 13).map(Number);
  const megabytes = (field: string) => Number(new RegExp(`${field}:\\s+(\\d+)`).exec(read('status'))[1]) / 1024;
  return { cpuMs: 10 * (user + system), peakMb: megabytes('VmHWM'), residentMb: megabytes('VmRSS') };
}
