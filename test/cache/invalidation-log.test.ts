import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { InvalidationLog } from '../../shared/cache/invalidation-log.ts';
import { Memory } from '../../shared/cache/memory.ts';

const NAMES = ['a', 'b', 'c'];

test('however entries repeat, overlap or go missing, a value that has changed is never taken for current', async () => {
  const position = fc.nat(12);
  const history = fc.array(fc.subarray(NAMES), { minLength: 12, maxLength: 12 });
  const property = fc.property(history, fc.array(fc.tuple(position, position)), position, (changes, ranges, readAt) => {
    const log = new InvalidationLog(new Memory(1e6));
    for (const [from, to] of ranges) if (from < to) log.append({ from, to, change: changes.slice(from, to).flat() });
    for (const name of changes.slice(readAt, log.position).flat()) {
      expect(log.hasChangedSince({ generation: log.generation, position: readAt }, [name])).toBe(true);
    }
    expect(log.hasChangedSince(log.version, NAMES)).toBe(false);
  });
  await fc.assert(property, { seed: 12, numRuns: 500 });
});
