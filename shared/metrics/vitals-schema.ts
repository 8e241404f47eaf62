import * as z from 'zod';
import { Instant } from '../runtime/fields.ts';

const Sample = z.object({
  atMs: z.int().meta({ description: "On Redis's clock." }),
  counts: z.record(z.string(), z.number()).meta({ description: 'Running totals over all instances.' }),
});

export const Vitals = z.object({
  totals: Sample.nullable().meta({ description: 'Null while Redis is down.' }),
  breakersOpen: z.object({ redis: z.boolean(), postgres: z.boolean() }),
  replayLagMs: z.int().nullable().meta({ description: 'Up to half an hour while nobody reads.' }),
  lastRun: z
    .object({ finishedAt: Instant, ok: z.boolean(), jobs: z.record(z.string(), z.looseObject({ ok: z.boolean() })) })
    .nullable(),
  unknown: z
    .array(z.enum(['totals', 'replayLagMs', 'lastRun']))
    .meta({ description: 'The fields that are null because they could not be read.' }),
  history: z.array(Sample),
});
export type Vitals = z.output<typeof Vitals>;
