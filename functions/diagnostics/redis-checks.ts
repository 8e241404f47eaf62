import type { Stores } from '../../shared/stores.ts';
import { lastRun } from '../scheduled/heartbeat.ts';
import { distance, examine, type Finding, failed, ok, type Verdict, warning } from './finding.ts';
import { checkScripts } from './script-checks.ts';

// A platform may fire anywhere within the minute, so this allows one missed run.
const MAX_CRON_AGE_SECONDS = 180;

const REACH = 'Check UPSTASH_REDIS_REST_URL and UPSTASH_REDIS_REST_TOKEN, or REDIS_URL.';
const EVICTION =
  "Turn eviction off in the database's settings (maxmemory-policy noeviction): it can remove a lock that is held.";
const CRON = 'Check the cron trigger (Workers) or the schedule (Lambda). A new one can take 15 minutes to start.';

export async function checkRedis(stores: Stores): Promise<Finding[]> {
  const { redis, runtime } = stores;
  const reach = await examine('Redis', REACH, () => distance(runtime.now, () => redis.command('PING', [])));
  if (reach.status === 'failed') return [reach];
  return [
    reach,
    await examine('Scripts', REACH, () => checkScripts(stores)),
    await examine('Eviction', EVICTION, () => checkEviction(stores)),
    await examine('Cron', REACH, () => checkCron(stores)),
  ];
}

async function checkEviction({ redis }: Stores): Promise<Verdict> {
  const info = await redis.command<string>('INFO', []).catch(() => '');
  const policy = /^maxmemory_policy:(\S+)/m.exec(info)?.[1];
  if (policy === undefined) return warning('Redis does not say whether it evicts keys', EVICTION);
  return policy === 'noeviction' ? ok('off') : failed(`on (${policy})`, EVICTION);
}

async function checkCron(stores: Stores): Promise<Verdict> {
  const run = await lastRun(stores);
  if (run === undefined) return failed('no run is on record', CRON);
  const ageSeconds = Math.max(0, Math.round((stores.runtime.now() - Date.parse(run.finishedAt)) / 1000));
  const detail = `last ran ${ageSeconds} s ago`;
  if (ageSeconds > MAX_CRON_AGE_SECONDS) return failed(detail, CRON);
  const failedJobs = Object.keys(run.jobs).filter((job) => !run.jobs[job]?.ok);
  if (failedJobs.length === 0) return ok(detail);
  return failed(`${detail}, and ${failedJobs.join(', ')} failed`, 'POST /v1/admin/jobs/run shows the cause.');
}
