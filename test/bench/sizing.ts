import { OURS } from './contest.ts';
import { ceiling, RUNTIME_NAMES, table } from './report.ts';
import { seedCatalog } from './shop.ts';
import { measureSteps } from './sweep.ts';
import { wholeSale } from './traffic.ts';

const ON_PAPER = 2000;
const UPSTASH_COMMANDS_PER_SECOND = 10_000;
const LOADS = [
  { perSecond: 2, runtime: 'lambda', seconds: 15 },
  { perSecond: 50, runtime: 'node', seconds: 8 },
];

/** A sold-out sale on two sizes of fleet, which parts what each instance spends from what the fleet shares. */
export async function sizing(stores, { size }) {
  await seedCatalog(stores, 1);
  const [few, many] = size([4, 16], [1, 2]);
  const rows = [];
  for (const load of LOADS) {
    const steps = [few, many].map((instances) => ({ ...load, instances, seconds: size(load.seconds, 0.5) }));
    const points = await measureSteps(stores, OURS, wholeSale, steps, size(2, 0.2));
    const [ofFew, ofMany] = points.map(({ billed }, at) => billed * load.perSecond * steps[at].instances);
    const each = Math.max(0, (ofMany - ofFew) / (many - few));
    const total = ofMany + each * (ON_PAPER - many);
    rows.push([
      `${load.perSecond} on ${RUNTIME_NAMES[load.runtime]}`,
      ...[ofFew, ofMany, each],
      ceiling(total, UPSTASH_COMMANDS_PER_SECOND),
    ]);
  }
  const head = ['Requests a second each', `${few} instances`, `${many} instances`, 'Each further one'];
  return table([...head, '2,000 instances, on paper'], rows);
}
