import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { total } from '../../functions/console/browser/kit/format.ts';
import { Timeline } from '../../functions/console/browser/overview/timeline.ts';

const START_MS = 1_800_000_000_000;
const sample = (afterMs, reads) => ({ atMs: START_MS + afterMs, counts: { reads, other: 1e6 * afterMs } });

function stepsOf(...polls) {
  const timeline = new Timeline();
  for (const [history, totals] of polls) timeline.add(history, totals);
  return timeline.steps(/^reads$/);
}

test('the bars add up to what was counted, however unevenly it was sampled', async () => {
  const growth = fc.array(fc.tuple(fc.integer({ min: 1, max: 9000 }), fc.nat(1e6)), { maxLength: 12 });
  const property = fc.property(growth, (intervals) => {
    let [afterMs, reads] = [0, 0];
    const history = [sample(0, 0)];
    for (const [gapMs, amount] of intervals) {
      afterMs += gapMs;
      reads += amount;
      history.push(sample(afterMs, reads));
    }
    const present = sample(afterMs + 3000, reads);
    // The second poll repeats the first one's samples.
    expect(total(stepsOf([history, present], [history, present]))).toBeCloseTo(reads, 3);
  });
  await fc.assert(property, { seed: 3 });
});

test('a steady rate is flat, also when its last sample is older than the chart', () => {
  expect(new Set(stepsOf([[sample(0, 0)], sample(600_000, 600_000)]))).toEqual(new Set([3000]));
});

test('totals that Redis has lost draw no negative bar', () => {
  const steps = stepsOf([[sample(0, 5000), sample(3000, 10)], sample(6000, 40)]);
  expect(steps.slice(-2)).toEqual([0, 30]);
});
