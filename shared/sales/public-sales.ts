import type { Tier } from '../redis/fleet-value.ts';
import { isId } from '../runtime/ids.ts';
import { andThen, type Soon } from '../runtime/soon.ts';
import type { LiveSales } from './gate/live-sales.ts';
import type { SaleContext } from './gate/sale-context.ts';
import type { Polled } from './gate/shared-snapshot.ts';
import { type SaleRecord, stateAt, summaryOf } from './sale-records.ts';
import type { SaleStatus } from './sale-schema.ts';

const TIME_FIELD = '"serverTime":"';

/** A visible sale, at most a second old unless its tier is `stale`. */
export interface PublicSale {
  sale: SaleRecord;
  /** The database's clock now. */
  serverTime: string;
  tier: Tier;
}

export interface Shown {
  json: string;
  tier: Tier;
}

/** What the whole crowd polls. Each method gives undefined for a sale that does not exist or is not visible yet. */
export class PublicSales {
  readonly #context: SaleContext;
  readonly #live: LiveSales;
  readonly #rendered = new WeakMap<SaleRecord, { state: string; before: string; after: string }>();
  #time = { ms: 0, text: '' };

  constructor(context: SaleContext, live: LiveSales) {
    this.#context = context;
    this.#live = live;
  }

  record(id: string): Soon<PublicSale | undefined> {
    const { snapshot } = this.#live.get(id);
    return andThen(snapshot.peek() ?? snapshot.poll(), (polled) => polled && this.#ifVisible(polled));
  }

  /** From memory alone, so also undefined if that has no fresh copy. */
  peek(id: string): PublicSale | undefined {
    const polled = this.#live.get(id).snapshot.peek();
    return polled && this.#ifVisible(polled);
  }

  status(id: string): Soon<Shown | undefined> {
    return andThen(this.record(id), (found) => found && this.#render(found));
  }

  peekStatus(id: string): Shown | undefined {
    const found = isId(id) ? this.peek(id) : undefined;
    return found && this.#render(found);
  }

  /** A snapshot's JSON is made once for each state, and each reader's time is put into it. */
  #render({ sale, serverTime, tier }: PublicSale): Shown {
    const last = this.#rendered.get(sale);
    const state = stateAt(sale, serverTime);
    if (last?.state === state) return { json: last.before + serverTime + last.after, tier };
    const { items, queue, eligibility, guests = false, guestEmails = false, checkoutUrl = null } = sale;
    const json = JSON.stringify({
      ...summaryOf(sale, serverTime),
      items,
      queue,
      eligibility,
      guests,
      guestEmails,
      checkoutUrl,
    } satisfies SaleStatus);
    const at = json.indexOf(TIME_FIELD) + TIME_FIELD.length;
    this.#rendered.set(sale, { state, before: json.slice(0, at), after: json.slice(at + serverTime.length) });
    return { json, tier };
  }

  #ifVisible({ value, tier }: Polled): PublicSale | undefined {
    const sale = value?.snapshot.sale;
    if (sale === undefined) return undefined;
    const { clock, runtime } = this.#context;
    const ms = Math.floor(clock.estimateAt(runtime.now()));
    if (ms !== this.#time.ms) this.#time = { ms, text: new Date(ms).toISOString() };
    const serverTime = this.#time.text;
    return sale.visibleAt === null || serverTime >= sale.visibleAt ? { sale, serverTime, tier } : undefined;
  }
}
