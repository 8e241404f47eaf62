import type { Page } from '../../../../shared/client/client.ts';
import type { Answer } from '../../../../shared/client/results.ts';
import { api, isOn } from '../api.ts';
import { accepted } from '../kit/errors.ts';
import type { Load } from '../kit/reads.tsx';
import { entryRow, type Happening, holdRow, orderRow, paymentRow, refundRow } from './history-rows.tsx';

const PAGE_SIZE = 100;

/** The lists that make up a shopper's timeline. */
export function historyOf(shopperId: string): Load<Happening>[] {
  const shopper = api.forShopper(shopperId);
  const limit = PAGE_SIZE;
  const entries: Load<Happening> = (cursor) => rows(api.queue.entries({ shopperId, cursor, limit }), entryRow);
  return [
    ...(isOn('queue') ? [entries] : []),
    (cursor) => rows(shopper.reservations.list({ cursor, limit }), holdRow),
    (cursor) => rows(shopper.orders.list({ cursor, limit }), orderRow),
    async (cursor) => {
      const { attempts, refunds, nextCursor } = await accepted(api.payments.find({ shopperId, cursor, limit }));
      return { items: [...attempts.map(paymentRow), ...refunds.map(refundRow)], nextCursor };
    },
  ];
}

async function rows<Item>(
  answer: Answer<Page<Item>, string>,
  rowOf: (item: Item) => Happening,
): Promise<Page<Happening>> {
  const { items, nextCursor } = await accepted(answer);
  return { items: items.map(rowOf), nextCursor };
}
