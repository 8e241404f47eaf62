import { setTimeout as sleep } from 'node:timers/promises';
import { Lock } from '@upstash/lock';
import { redisLocks } from '../../shared/locks/locks.ts';
import { httpPost } from '../../shared/redis/node/http-post.ts';
import { addressOf, unique } from '../locks/setup.ts';
import { medians, undisturbed } from './contest.ts';
import { ceiling, table, verdict } from './report.ts';
import { upstash } from './rivals/clients.ts';

const CONTENDERS = 16;
const WORK_MS = 1;
const PAUSE_MS = 10;

/** Each makes one contender: a client of its own, and a function that gets one section done however long it takes. */
const LIBRARIES = {
  breakwater,
  '@upstash/lock, defaults (100 ms)': (stores) => upstashLock(stores, undefined),
  '@upstash/lock, retry every 1 ms': (stores) => upstashLock(stores, { attempts: 1000, delay: 1 }),
};

/** Each keeps the contenders asking for sections for as long as `running()` says. */
const WORKLOADS = {
  /** All want the lock at the same moment, once each, as when a spike reaches one record. */
  async bursts(contenders, running) {
    while (running()) await Promise.all(contenders.map((section) => section()));
  },
  /** Each does 10 ms of something else before it asks again. */
  steady: (contenders, running) => loop(contenders, running, () => sleep(PAUSE_MS)),
  /** Each asks again at once. With no queue the last holder mostly wins again, while the others starve. */
  'tight loop': (contenders, running) => loop(contenders, running, () => {}),
};

async function warmContenders(stores, library: string) {
  const contenders = Array.from({ length: CONTENDERS }, () => LIBRARIES[library](stores));
  // Opens the connections and loads the scripts.
  for (let round = 0; round < 10; round++) await Promise.all(contenders.map((run) => run(unique(), () => {})));
  return contenders;
}

/** It throws if two sections ever overlap. */
async function measure(stores, contenders, workload, seconds) {
  const name = unique();
  const meter = await stores.meter();
  const startedAt = performance.now();
  const running = () => performance.now() - startedAt < seconds * 1000;
  let [inside, sections, inTime, worstWaitMs] = [0, 0, 0, 0];

  const sectionOf = (run) => () => {
    const askedAt = performance.now();
    return run(name, async () => {
      worstWaitMs = Math.max(worstWaitMs, performance.now() - askedAt);
      if (++inside > 1) throw new Error('Two contenders held the lock at once.');
      await sleep(WORK_MS);
      inside--;
      sections++;
      if (running()) inTime++;
    });
  };
  await workload(contenders.map(sectionOf), running);

  const round = (value) => Math.round(value * 10) / 10;
  return {
    // Sections that end after the time are left out: fewer contenders remain by then.
    sectionsPerSecond: round(inTime / seconds),
    worstWaitMs: Math.round(worstWaitMs),
    redisCallsPerSection: round(meter.redisCalls.length / sections),
    billedCommandsPerSection: round((await meter.billedCommands()) / sections),
  };
}

function loop(contenders, running, pause) {
  return Promise.all(
    contenders.map(async (section) => {
      while (running()) await section().then(pause);
    }),
  );
}

function breakwater(stores) {
  const locks = redisLocks(addressOf(stores), { env: { BREAKWATER_TIMEOUT_MS: 10_000 } });
  return async (name, work) => {
    const { outcome } = await locks.withLock(name, { waitMs: 600_000 }, work);
    if (outcome !== 'done') throw new Error(`A section ended as ${outcome}.`);
  };
}

function upstashLock(stores, retry) {
  const redis = upstash({ ...stores.env, httpPost });
  return async (id, work) => {
    const lock = new Lock({ id, redis, retry });
    // At its defaults it gives up after three tries. Asking again keeps the same rhythm.
    while (!(await lock.acquire()));
    await work();
    await lock.release();
  };
}

export async function locks(stores, { delays = [2, 20], rounds, seconds }) {
  const libraries = Object.keys(LIBRARIES);
  const entrants = await Promise.all(libraries.map((library) => warmContenders(stores, library)));
  const rows = [];
  for (const delayMs of delays) {
    stores.faults.redis.delay(delayMs);
    for (const [name, workload] of Object.entries(WORKLOADS)) {
      const results = libraries.map(() => []);
      for (let round = 0; round < rounds; round++) {
        for (const [index, contenders] of entrants.entries())
          results[index].push(await undisturbed(() => measure(stores, contenders, workload, seconds)));
      }
      const [ours, ...rivals] = results.map(medians);
      rows.push([
        `${name}, ${delayMs} ms`,
        libraries[0],
        ...Object.values(ours).slice(0, -1),
        ceiling(ours.billedCommandsPerSection, 12),
        '',
      ]);
      for (const [index, rival] of rivals.entries()) {
        const ratio = verdict(ours.sectionsPerSecond / rival.sectionsPerSecond);
        rows.push(['', libraries[index + 1], ...Object.values(rival), ratio]);
      }
    }
  }
  return table(
    [
      'Contenders, Redis delay',
      'Library',
      'Sections/s',
      'Worst wait, ms',
      'Redis calls a section',
      'Billed a section',
      'Breakwater is',
    ],
    rows,
  );
}
