import type { Challenge, Entry, EntryInput, EntryRecord, Place } from '../queue/entry-schema.ts';
import type { Draw, PublicOffer, QueueReport } from '../queue/report-schema.ts';
import type { Page } from '../sales/pages.ts';
import type { Line } from '../sales/reservation-schema.ts';
import {
  type EntryCode,
  type JoinOptions,
  joinQueue,
  type NoOffer,
  type Steps,
  type WaitOptions,
  waitForOffer,
} from './join-queue.ts';
import { at, type CallOptions, type PageQuery } from './requests.ts';
import type { Answer } from './results.ts';
import type { Send } from './transport.ts';

export interface QueueCalls {
  queue: {
    /**
     * Enters, solving any challenge, and waits for the offer. Called again, as after a reload, it keeps the shopper's
     * place. The entry that it gives is `offered` or `bought`.
     */
    join(saleId: string, lines: Line[], options?: JoinOptions): Answer<Entry, EntryCode | NoOffer>;
    /** As `join`, but only for an entry that exists: `not_found` if there is none. */
    wait(saleId: string, options?: WaitOptions): Answer<Entry, NoOffer>;
    leave(saleId: string, options?: CallOptions): Answer<undefined, 'already_paid'>;
    entry(saleId: string, options?: CallOptions): Answer<Entry>;
    /** In all sales. With a key, name the shopper. */
    entries(query?: PageQuery & { shopperId?: string }, options?: CallOptions): Answer<Page<EntryRecord>>;
    challenge(saleId: string, options?: CallOptions): Answer<Challenge>;
    enter(saleId: string, entry: EntryInput, options?: CallOptions): Answer<Entry, EntryCode>;
    place(saleId: string, ticket: string, options?: CallOptions): Answer<Place, 'bad_ticket'>;
    draw(saleId: string, query?: PageQuery, options?: CallOptions): Answer<Draw>;
    offers(saleId: string, query?: PageQuery, options?: CallOptions): Answer<Page<PublicOffer>>;
  };
  /** These need the admin key. */
  queueAdmin: {
    report(saleId: string, options?: CallOptions): Answer<QueueReport>;
    entries(saleId: string, query?: PageQuery, options?: CallOptions): Answer<Page<EntryRecord>>;
    allow(saleId: string, shopperIds: string[], options?: CallOptions): Answer<{ added: number }>;
    allowed(saleId: string, query?: { shopperId?: string }, options?: CallOptions): Answer<{ shoppers: number }>;
    disallow(saleId: string, shopperId: string, options?: CallOptions): Answer<undefined>;
    disallowAll(saleId: string, options?: CallOptions): Answer<undefined>;
  };
}

export function queueCalls(send: Send): QueueCalls {
  const queue: QueueCalls['queue'] = {
    join: (id, lines, options) => joinQueue(steps, id, lines, options),
    wait: (id, options) => waitForOffer(steps, id, options),
    leave: (id, options) => send('DELETE', at`/v1/sales/${id}/entries/current`, options),
    entry: (id, options) => send('GET', at`/v1/sales/${id}/entries/current`, options),
    entries: (query, options) => send('GET', '/v1/entries', { ...options, query }),
    challenge: (id, options) => send('POST', at`/v1/sales/${id}/challenges`, options),
    enter: (id, body, options) => send('POST', at`/v1/sales/${id}/entries`, { ...options, body }),
    place: (id, ticket, options) =>
      send('GET', at`/v1/sales/${id}/queue`, { ...options, query: { ticket }, anonymous: true }),
    draw: (id, query, options) => send('GET', at`/v1/sales/${id}/draw`, { ...options, query, anonymous: true }),
    offers: (id, query, options) =>
      send('GET', at`/v1/sales/${id}/draw/offers`, { ...options, query, anonymous: true }),
  };
  const steps: Steps = {
    ...queue,
    status: (id, options) => send('GET', at`/v1/sales/${id}`, { ...options, anonymous: true }),
  };
  return {
    queue,
    queueAdmin: {
      report: (id, options) => send('GET', at`/v1/admin/sales/${id}/queue`, options),
      entries: (id, query, options) => send('GET', at`/v1/admin/sales/${id}/entries`, { ...options, query }),
      allow: (id, shopperIds, options) =>
        send('POST', at`/v1/admin/sales/${id}/allowlist`, { ...options, body: { shopperIds } }),
      allowed: (id, query, options) => send('GET', at`/v1/admin/sales/${id}/allowlist`, { ...options, query }),
      // A missing id must not turn into "everyone".
      disallow: (id, shopperId, options) =>
        send('DELETE', at`/v1/admin/sales/${id}/allowlist`, { ...options, query: { shopperId: shopperId ?? '' } }),
      disallowAll: (id, options) => send('DELETE', at`/v1/admin/sales/${id}/allowlist`, options),
    },
  };
}
