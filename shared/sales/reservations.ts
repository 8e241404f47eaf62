import { list } from '../postgres/calls.ts';
import { Fault } from '../runtime/fault.ts';
import { Pacer } from '../runtime/pacer.ts';
import type { Page, PageRequest } from '../runtime/pages.ts';
import { andThen, type Soon } from '../runtime/soon.ts';
import type { JobSignal } from '../schedule/job-signal.ts';
import type { Stores } from '../stores.ts';
import type { Decision, HoldRequest, ReserveRefusal } from './decisions.ts';
import type { LiveSales } from './gate/live-sales.ts';
import { PolledReads } from './polled-reads.ts';
import type { Ref } from './refs.ts';
import type { Handoff, Reservation } from './reservation-schema.ts';
import type { SaleChanges } from './sale-changes.ts';

type Changed =
  | { outcome: 'done'; reservation: Reservation }
  | { outcome: 'already_paid'; orderId: string }
  | { outcome: 'not_found' };

export type Cancellation = Changed | { outcome: 'in_checkout' };
export type Extension = Changed | { outcome: 'not_held' | 'not_extendable' };
export type HandoffOutcome = Cancellation | { outcome: 'hold_lost' | 'hold_mismatch'; detail?: string };

const READ = 'select breakwater.reservation_json(hold) as item from breakwater.reservations hold where id = any ($1)';

export class Reservations {
  readonly #stores: Stores;
  readonly #live: LiveSales;
  readonly #changes: SaleChanges;
  readonly #expiry: JobSignal;
  readonly #reads: PolledReads<Reservation>;
  /** For each shopper's requests that no lease can answer. Wins are free. */
  readonly #pacer = new Pacer({ perSecond: 2, burst: 10, maxKeys: 10_000 });

  constructor(stores: Stores, live: LiveSales, changes: SaleChanges, expiry: JobSignal) {
    this.#stores = stores;
    this.#live = live;
    this.#changes = changes;
    this.#expiry = expiry;
    this.#reads = new PolledReads(stores, 'The reservation', READ);
  }

  /** The answer for most of a crowd, for one Redis command at most. Undefined if the request has to go on to `reserve`. */
  refuse(saleId: string, request: HoldRequest): Soon<ReserveRefusal | undefined> {
    return andThen(this.#live.get(saleId).refuse(request), (refusal) => {
      if (refusal !== undefined) this.#count(refusal.outcome);
      return refusal;
    });
  }

  /** A shopper who keeps asking in vain still gets true answers, but slowly. */
  async reserve(saleId: string, request: HoldRequest): Promise<Decision> {
    const lane = this.#pacer.take(this.#stores.runtime.now(), request.shopperId) ? 'fast' : 'slow';
    try {
      const decision = await this.#live.get(saleId).add(request, lane);
      if (decision.outcome === 'held') {
        const { createdAt, expiresAt } = decision.reservation;
        this.#pacer.refund(request.shopperId);
        this.#expiry.dueIn(Date.parse(expiresAt) - Date.parse(createdAt));
      }
      this.#count(decision.outcome);
      return decision;
    } catch (error) {
      this.#count(error instanceof Fault ? error.code : 'internal_error');
      throw error;
    }
  }

  read(ref: Ref): Promise<Reservation | undefined> {
    return this.#reads.read(ref);
  }

  /** In all real sales, newest first. */
  ofShopper(shopperId: string, { cursor, limit }: PageRequest): Promise<Page<Reservation>> {
    const { database } = this.#stores;
    return list(database, 'reservations_of_shopper', [shopperId, cursor], limit) as Promise<Page<Reservation>>;
  }

  cancel(ref: Ref, { byShop = false } = {}): Promise<Cancellation> {
    return this.#changes.apply({ kind: 'cancel', ...ref, byShop });
  }

  async handOff(ref: Ref, { shopperId: buyer, ...asked }: Handoff): Promise<HandoffOutcome> {
    const change = { kind: 'call', routine: 'hand_off', ...ref, ...asked, buyer } as const;
    const result = await this.#changes.apply<HandoffOutcome>(change);
    if (result.outcome === 'done') this.#expiry.dueIn(asked.seconds * 1000);
    return result;
  }

  extend(ref: Ref): Promise<Extension> {
    return this.#changes.apply({ kind: 'extend', ...ref });
  }

  #count(outcome: string): void {
    this.#stores.runtime.metrics.add(`reservations{outcome="${outcome}"}`);
  }
}
