// What a sale's terms and status have of its queue. The queue builds on sales, so it takes them from here.
import * as z from 'zod';
import { Id, Ignored, Instant, Moment } from '../runtime/fields.ts';

const THREE_DAYS_SECONDS = 3 * 86_400;

export const ChallengeKind = z.enum(['none', 'proof_of_work', 'turnstile']);
export type ChallengeKind = z.output<typeof ChallengeKind>;

const Beacon = z.enum(['drand']).nullable();

export const QueueTerms = z
  .strictObject({
    opensAt: Moment.nullable().default(null).meta({ description: 'By default, as soon as the sale is visible.' }),
    closesAt: Moment.nullable().default(null).meta({ description: 'By default `endsAt`. `startsAt` makes a raffle.' }),
    offerSeconds: z
      .int()
      .min(1)
      .max(THREE_DAYS_SECONDS)
      .default(60)
      .meta({ description: 'How long an offer waits. An extension or a checkout turns it into a full hold.' }),
    offersPerSecond: z.int().min(1).max(100_000).default(20),
    challenge: ChallengeKind.default('none').meta({ description: 'Callers with a key are not challenged.' }),
    beacon: Beacon.default(null).meta({ description: "A public source of randomness for the draw's seed." }),
    commitment: Ignored,
    drawnAt: Ignored,
    waiting: Ignored,
    progress: Ignored,
  })
  .meta({ id: 'QueueTerms' });
export type QueueTerms = z.output<typeof QueueTerms>;

const ItemProgress = z.object({
  itemId: Id,
  waiting: z.int(),
  earlyWaiting: z.int(),
  arrivals: z.int(),
  servedRank: z.int(),
  servedArrival: z.int(),
});
export type ItemProgress = z.output<typeof ItemProgress>;

const Progress = z
  .object({
    queue: z.int(),
    seed: z.string().nullable(),
    entries: z.int(),
    offers: z.int(),
    missedThrough: z.int(),
    earlyThrough: z.int(),
    due: z.boolean(),
    items: z.record(z.string(), ItemProgress),
    passedOver: z.record(z.string(), z.int()),
  })
  .meta({ description: "What the client works out a ticket's place from." });
export type Progress = z.output<typeof Progress>;

export const QueueStatus = z
  .object({
    opensAt: Instant.nullable(),
    closesAt: Instant.nullable(),
    offerSeconds: z.int(),
    offersPerSecond: z.int(),
    challenge: ChallengeKind,
    beacon: Beacon,
    commitment: z.string().meta({ description: "The SHA-256 of the draw's secret." }),
    drawnAt: Instant.nullable(),
    waiting: z.int(),
    progress: Progress,
  })
  .meta({ id: 'QueueStatus' });
export type QueueStatus = z.output<typeof QueueStatus>;

interface SaleWindow {
  visibleAt: string | null;
  endsAt: string;
}

/** What is wrong with a queue's window in its sale's, as a field and a message. */
export function windowFaults({ opensAt, closesAt }: QueueTerms, { visibleAt, endsAt }: SaleWindow): [string, string][] {
  const faults: [string, string][] = [];
  if (opensAt !== null && opensAt >= (closesAt ?? endsAt)) faults.push(['opensAt', 'must be before entries close']);
  if (closesAt !== null && closesAt > endsAt) faults.push(['closesAt', 'must not be after endsAt']);
  if (closesAt !== null && closesAt <= (visibleAt ?? '')) faults.push(['closesAt', 'must be after visibleAt']);
  return faults;
}
