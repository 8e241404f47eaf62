import { setTimeout as sleep } from 'node:timers/promises';
import * as fc from 'fast-check';

// The seed fixes the script of actions and faults; the machine decides how they interleave.
export const SEEDS = (process.env.SALE_SEEDS ?? '1,2').split(',').map(Number);

/** Runs actions chosen by their weights, up to twelve at once. Each is given `pick(choices)` and its step's number. */
export async function runScript(actions, weights, { seed, steps, firstStep = 0 }) {
  const names = Object.entries(weights).flatMap(([name, weight]) => Array(weight).fill(name));
  const dice = fc.noBias(fc.array(fc.nat(), { minLength: 12, maxLength: 12 }));
  const [running, failures] = [new Set(), []];
  for (const [step, rolls] of (await fc.sample(dice, { seed, numRuns: steps })).entries()) {
    let turn = 0;
    const pick = (choices) => choices[rolls[turn++ % rolls.length] % choices.length];
    const action = actions[pick(names)](pick, firstStep + step).catch((error) => failures.push(error));
    running.add(action);
    action.then(() => running.delete(action));
    await (running.size < 12 ? sleep(pick([0, 5, 40])) : Promise.race(running));
    if (failures.length > 0) break;
  }
  await Promise.all(running);
  if (failures.length > 0) throw failures[0];
}

/** Does as the API asks: repeats a call, each time on the next instance, until it has an answer. */
export function sendOn(instances, sale) {
  let turn = 0;
  return async (call, index = turn++) => {
    for (; ; index++, await sleep(20)) {
      const instance = instances[index % instances.length];
      const reply = await call(sale.on(instance));
      if (reply.status !== 503 && instances.includes(instance)) return reply;
    }
  };
}

export function faultsOn({ stores, instances, start }) {
  const { redis, postgres } = stores.faults;
  let snapshots = Promise.resolve(async () => {});
  return {
    loseReply: async (pick) => pick([redis, postgres, postgres]).dropReplies(1),
    /** Its memory is gone, and `send` never hears the replies that it still owes. */
    async kill(pick) {
      instances[pick([0, 1, 2])] = start();
    },
    flush: async () => redis.flush(),
    async rollBack() {
      snapshots = snapshots.then((restore) => restore()).then(() => redis.snapshot());
      await snapshots;
    },
    async outage(pick) {
      const store = pick([redis, redis, postgres]);
      store.down();
      await sleep(300);
      store.heal();
    },
  };
}
