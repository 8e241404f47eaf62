import { Batcher } from '../runtime/batcher.ts';
import type { Stores } from '../stores.ts';

/** A crowd opens the page at once, and a round of offers calls many shoppers at once. */
const LIMITS = { maxBatchSize: 500, maxRunning: 1, maxPending: 20_000, gatherMs: 20 };

export type ShopperReads<Result> = Batcher<[saleId: string, shopperId: string], Result>;

/** Calls one of the schema's functions of a sale and a shopper, for many shoppers in one statement. */
export function shopperReads<Result>({ database, runtime }: Stores, what: string, name: string): ShopperReads<Result> {
  const text = `
    select breakwater.${name}(asked ->> 0, asked ->> 1) as result
    from jsonb_array_elements($1) with ordinality reads (asked, place) order by place`;
  return new Batcher(runtime, {
    ...LIMITS,
    what,
    timeoutMs: 4 * runtime.settings.timeoutMs,
    run: async (asked) =>
      (await database.query<{ result: Result }>(text, [JSON.stringify(asked)])).map((row) => row.result),
  });
}
