import type { Client, Result, Sale } from '../../shared/client/client.ts';
import { randomToken } from '../../shared/runtime/ids.ts';

const COUNTDOWN_SECONDS = 10;
const UNITS_PER_ITEM = 50;
const DROP_MS = 3_600_000;

const FAIR = { title: 'Demo drop with a queue', queue: { offersPerSecond: 30, challenge: 'proof_of_work' } } as const;
const UNFAIR = { title: 'Demo drop with no queue' };

/** A new sale of the demo sale's items, which opens after a countdown. The demo sale itself keeps its stock. */
export async function openDrop(admin: Client, demoSaleId: string, kind: 'queued' | 'unqueued'): Promise<Sale> {
  const { currency, items } = valueIn(await admin.sales.get(demoSaleId));
  const startsAtMs = Date.now() + COUNTDOWN_SECONDS * 1000;
  const terms = {
    ...(kind === 'queued' ? FAIR : UNFAIR),
    startsAt: new Date(startsAtMs).toISOString(),
    endsAt: new Date(startsAtMs + DROP_MS).toISOString(),
    currency,
    items: items.map(({ id, productId, variantId, price }) => ({
      id,
      productId,
      variantId,
      price,
      initialStock: UNITS_PER_ITEM,
    })),
  };
  return valueIn(await admin.admin.createSale(`drop-${randomToken()}`, terms));
}

export function valueIn<Value>(result: Result<Value, string>): Value {
  if (result.ok) return result.value;
  throw new Error(result.detail);
}
