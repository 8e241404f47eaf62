import type {
  EntryRecord,
  Order,
  Page,
  PaymentAttempt,
  Refund,
  Reservation,
} from '../../../../shared/client/client.ts';
import { api } from '../api.ts';
import { accepted } from '../kit/errors.ts';

const PAGE_SIZE = 100;

export type Happening = { createdAt: string } & (
  | { kind: 'entry'; entry: EntryRecord }
  | { kind: 'hold'; hold: Reservation }
  | { kind: 'payment'; payment: PaymentAttempt }
  | { kind: 'order'; order: Order }
  | { kind: 'refund'; refund: Refund }
);

/** What one transaction wrote has one time, and is told in this order. */
const KINDS: Happening['kind'][] = ['entry', 'hold', 'payment', 'order', 'refund'];

type Source = (shopperId: string, query: { cursor?: string; limit: number }) => Promise<Page<Happening>>;

const SOURCES: Source[] = [
  async (shopperId, query) => {
    const page = await accepted(api.queue.entries({ shopperId, ...query }));
    return { ...page, items: page.items.map((entry) => ({ kind: 'entry', createdAt: entry.createdAt, entry })) };
  },
  async (shopperId, query) => {
    const page = await accepted(api.forShopper(shopperId).reservations.list(query));
    return { ...page, items: page.items.map((hold) => ({ kind: 'hold', createdAt: hold.createdAt, hold })) };
  },
  async (shopperId, query) => {
    const page = await accepted(api.forShopper(shopperId).orders.list(query));
    return { ...page, items: page.items.map((order) => ({ kind: 'order', createdAt: order.createdAt, order })) };
  },
  async (shopperId, query) => {
    const { attempts, refunds, nextCursor } = await accepted(api.payments.find({ shopperId, ...query }));
    const items: Happening[] = [
      ...attempts.map((payment) => ({ kind: 'payment' as const, createdAt: payment.createdAt, payment })),
      ...refunds.map((refund) => ({ kind: 'refund' as const, createdAt: refund.createdAt, refund })),
    ];
    return { items, nextCursor };
  },
];

/** The next page of each of the shopper's lists. The cursor holds theirs, with null for a list that has ended. */
export async function loadHistory(shopperId: string, cursor: string | undefined): Promise<Page<Happening>> {
  const cursors: (string | null)[] = JSON.parse(cursor ?? '[]');
  const pages = await Promise.all(
    SOURCES.map((source, index) => {
      const own = cursors[index];
      return own === null ? { items: [], nextCursor: null } : source(shopperId, { cursor: own, limit: PAGE_SIZE });
    }),
  );
  const next = pages.map(({ nextCursor }) => nextCursor);
  return { items: pages.flatMap(({ items }) => items), nextCursor: next.some(Boolean) ? JSON.stringify(next) : null };
}

export function newestFirst(a: Happening, b: Happening): number {
  return b.createdAt.localeCompare(a.createdAt) || KINDS.indexOf(b.kind) - KINDS.indexOf(a.kind);
}
