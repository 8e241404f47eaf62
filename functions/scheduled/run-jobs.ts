import { Fault } from '../../shared/runtime/fault.ts';
import { addSignal, dueSignals, removeSignals, type Signal } from '../../shared/schedule/signals.ts';
import type { Job } from '../features/feature.ts';
import type { Services } from '../services.ts';
import { type JobsReport, lastRun, recordRun } from './heartbeat.ts';
import { pruneRecords } from './retention.ts';

/** Every job runs this often, signalled or not. In between, an idle shop's database is left to sleep. */
const SWEEP_EVERY_MS = 1_800_000;
/** Just inside the scheduled function's minute on Lambda. */
const RUN_MS = 55_000;
/** No job starts with less time left than this. */
const JOB_MS = 25_000;

interface Agenda {
  jobs: [name: string, job: Job][];
  signals: Signal[];
  sweptAtMs: number;
}

type Outcome = JobsReport['jobs'][string] & { dueInMs?: number | null };

/** Runs every job, or only those that are due. One that fails stops no other. */
export async function runJobs(services: Services, which: 'all' | 'due' = 'all'): Promise<JobsReport> {
  const { runtime, redis, counters } = services;
  const logAs = (job: string) => (error: unknown) => runtime.logFault(error, { job });
  const { jobs, signals, sweptAtMs } = await readAgenda(services, which);
  const report: JobsReport = { ok: true, jobs: {} };
  const unfinished = new Set<string>();
  const putOff: string[] = [];
  const deadline = which === 'due' ? runtime.now() + RUN_MS : Number.POSITIVE_INFINITY;

  for (const [name, job] of jobs) {
    if (runtime.now() > deadline - JOB_MS) {
      putOff.push(name);
      continue;
    }
    const { dueInMs, ...outcome } = await runJob(services, name, job, deadline);
    report.jobs[name] = outcome;
    report.ok &&= outcome.ok;
    if (typeof dueInMs !== 'number' || dueInMs > SWEEP_EVERY_MS + 60_000) continue;
    await addSignal(redis, name, runtime.now() + Math.max(0, dueInMs)).catch(() => unfinished.add(name));
  }

  const answered = signals.filter(({ job, isSpent }) => isSpent && !unfinished.has(job));
  await removeSignals(redis, answered).catch(logAs('signals'));
  await recordRun(services, { ...report, sweptAtMs, putOff }).catch(logAs('heartbeat'));
  if (jobs.length > 0) await counters.flush().catch(logAs('counters'));
  return report;
}

/** Rejects if a job failed, so that the platform shows the run as failed. */
export async function runScheduled(services: Services): Promise<void> {
  const { jobs } = await runJobs(services, 'due');
  const failed = Object.keys(jobs).filter((job) => !jobs[job]?.ok);
  if (failed.length > 0) throw new Error(`These jobs failed: ${failed.join(', ')}.`);
}

/** A Redis that is down, or has lost its data, cannot say what is due. Then everything is. */
async function readAgenda(services: Services, which: 'all' | 'due'): Promise<Agenda> {
  const now = services.runtime.now();
  const reading = Promise.all([dueSignals(services.redis, now), lastRun(services)]);
  const [signals, last] = await reading.catch((): [Signal[], undefined] => [[], undefined]);
  const sweptAtMs = last?.sweptAtMs ?? 0;
  const all = services.features.flatMap(({ jobs = {} }) => Object.entries(jobs));
  all.push(['pruneRecords', { run: pruneRecords }]);
  all.sort(([, a], [, b]) => (a.priority ?? 0) - (b.priority ?? 0));
  // In the order in which they have waited, or slow jobs of a higher priority could keep one out for good.
  const putOff = (last?.putOff ?? []).flatMap((waiting) => all.filter(([name]) => name === waiting));
  const isSweep = which === 'all' || Math.abs(now - sweptAtMs) >= SWEEP_EVERY_MS;
  const due = all.filter(([name]) => isSweep || signals.some(({ job }) => job === name));
  return { jobs: [...new Set([...putOff, ...due])], signals, sweptAtMs: isSweep ? now : sweptAtMs };
}

async function runJob(services: Services, job: string, { run }: Job, deadline: number): Promise<Outcome> {
  try {
    for (const { name, jobs } of services.features) if (jobs?.[job]) await services.load(name);
    return { ok: true, ...(await run(services, deadline)) };
  } catch (error) {
    services.runtime.logFault(error, { job });
    return { ok: false, error: error instanceof Fault ? error.message : 'See the log.', dueInMs: 0 };
  }
}
