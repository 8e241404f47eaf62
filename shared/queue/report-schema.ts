import * as z from 'zod';
import { Id, Instant } from '../runtime/fields.ts';
import { Lines } from '../sales/reservation-schema.ts';

export const Draw = z
  .object({
    commitment: z.string().meta({ description: 'SHA-256 of `secret`. Until the start, the only field.' }),
    sealedAt: Instant.optional().meta({ description: 'When the list of entries was fixed.' }),
    restarts: z.int().optional().meta({ description: 'How often the start was put off after it had passed.' }),
    beacon: z
      .object({ round: z.int(), publishedAt: Instant, signature: z.string().nullable() })
      .optional()
      .meta({ description: 'The round of drand that follows `sealedAt`.' }),
    waitingFor: z.literal('drand').optional().meta({ description: 'No relay has given that round yet.' }),
    drawnAt: Instant.optional(),
    secret: z.string().optional(),
    digest: z.string().optional().meta({ description: 'SHA-256 of all the ids as listed, each with a line feed.' }),
    seed: z.string().optional().meta({ description: 'SHA-256 of `<secret>:<digest>[:<randomness>]`.' }),
    entries: z.int().optional(),
    items: z.array(z.string()).optional().meta({ description: "A page of the entries' ids, in order of arrival." }),
    nextCursor: z.string().nullable().optional(),
  })
  .meta({ id: 'Draw' });
export type Draw = z.output<typeof Draw>;

export const PublicOffer = z.object({ entryId: z.string(), lines: Lines }).meta({ id: 'PublicOffer' });
export type PublicOffer = z.output<typeof PublicOffer>;

const EntryCounts = z.object({
  waiting: z.int(),
  offered: z.int(),
  bought: z.int(),
  lapsed: z.int().meta({ description: 'No-shows: the offer or its hold ran out.' }),
  left: z.int(),
  missed: z.int(),
});

export const QueueReport = EntryCounts.extend({
  drawnAt: Instant.nullable(),
  entries: z.int().meta({ description: 'All that were made.' }),
  offers: z.int().meta({ description: 'All that were made.' }),
  items: z.array(EntryCounts.extend({ id: Id })),
}).meta({ id: 'QueueReport' });
export type QueueReport = z.output<typeof QueueReport>;
