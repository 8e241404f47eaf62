// The signals are one sorted set: each is "<job> <second>", scored by when the job is due.
import type { Redis } from '../redis/redis.ts';

/** A signal also stands for work that is committed up to this long after its time. */
export const SIGNAL_COVERS_MS = 30_000;
const CLOCK_SKEW_MS = 10_000;
const MAX_SIGNALS_PER_RUN = 2000;

export interface Signal {
  job: string;
  member: string;
  /** No instance relies on it any more, so a run that begins now may remove it. */
  isSpent: boolean;
}

export function signalsKey(redis: Redis): string {
  return redis.key('jobs', 'signals');
}

export async function addSignal(redis: Redis, job: string, dueAt: number): Promise<void> {
  await redis.command('ZADD', [signalsKey(redis), 'LT', Math.floor(dueAt), `${job} ${Math.ceil(dueAt / 1000)}`]);
}

export async function dueSignals(redis: Redis, now: number): Promise<Signal[]> {
  const range = ['-inf', now, 'BYSCORE', 'LIMIT', 0, MAX_SIGNALS_PER_RUN];
  const members = await redis.command<string[]>('ZRANGE', [signalsKey(redis), ...range]);
  return members.map((member) => {
    const [job = '', second] = member.split(' ');
    return { job, member, isSpent: now > Number(second) * 1000 + SIGNAL_COVERS_MS + CLOCK_SKEW_MS };
  });
}

export async function removeSignals(redis: Redis, signals: Signal[]): Promise<void> {
  if (signals.length > 0) await redis.command('ZREM', [signalsKey(redis), ...signals.map(({ member }) => member)]);
}
