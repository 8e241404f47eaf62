import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { judge } from '../../shared/webhooks/retries.ts';

const HOUR = 3_600_000;

test('a message is tried for over three days, and then given up', () => {
  const waits = Array.from({ length: 19 }, (_, earlier) => judge({ status: 500 }, earlier, 0).retryInMs);
  expect(waits.pop()).toBeNull();
  const hours = waits.reduce((sum, wait) => sum + wait) / HOUR;
  expect(hours).toBeGreaterThan(72);
  expect(hours).toBeLessThan(82);
});

test('Retry-After is honoured as seconds or a date, up to an hour', () => {
  const after = (retryAfter) => judge({ status: 429, retryAfter }, 0, 0);
  expect(after('120')).toMatchObject({ retryInMs: 120_000, throttleMs: 120_000 });
  expect(after(new Date(90_000).toUTCString()).retryInMs).toBe(90_000);
  expect(after('9'.repeat(400)).retryInMs).toBe(HOUR);
});

test('only a 2xx delivers, and any header gives waits that the database can store', async () => {
  await fc.assert(
    fc.property(fc.integer({ min: 100, max: 999 }), fc.string(), fc.nat(17), (status, retryAfter, earlier) => {
      const { delivered, retryInMs, throttleMs } = judge({ status, retryAfter }, earlier, 1e12);
      expect(delivered).toBe(Math.floor(status / 100) === 2);
      expect(retryInMs === null).toBe(delivered);
      for (const wait of [retryInMs ?? 0, throttleMs ?? 0]) expect(wait >>> 0).toBe(wait);
    }),
    { seed: 1 },
  );
});
