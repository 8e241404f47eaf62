import type { FleetValue, Tier } from '../../redis/fleet-value.ts';
import type { HoldRequest, ReserveRefusal } from '../decisions.ts';
import type { DatabaseClock, RoundTrip } from './database-clock.ts';
import { ALL_BUCKETS, HolderFilter } from './holder-filter.ts';
import { type LeaseCheck, leaseCheckOf, lifeOf, MAX_AGE_MS, type Snapshot, type Taken } from './snapshot.ts';
import type { Stored } from './snapshot-store.ts';

/** Each instance picks its own age, this or exponentially less, at which to renew. So few ever try at once. */
const RENEW_AGE_MS = 880;
const RENEW_JITTER_MS = 50;
const MIN_RENEW_AGE_MS = 560;

/**
 * Why memory does not refuse a request. `open`: it may win. `holder`: it would lose, but may be a retry, or be owed
 * `limit_reached`. `unknown`: Redis may know more.
 */
export type Doubt = 'open' | 'holder' | 'unknown';

export interface Kept {
  snapshot: Snapshot;
  /** As Redis gave it, which spares parsing it again. */
  json: string;
  checkLease: LeaseCheck;
  /** On the database's clock. Infinity once the renewal has been handed out. */
  renewAt: number;
}

/** What goes into one instance's copy of a sale's snapshot, and what may be refused from it. It does no I/O. */
export class SnapshotMemory {
  /** The filter of the latest lease, or as much of it as has been read. */
  holders = new HolderFilter('');
  readonly #clock: DatabaseClock;
  readonly #now: () => number;
  readonly #shared: FleetValue<Kept | undefined>;
  #changedAt = 0;

  constructor(clock: DatabaseClock, now: () => number, shared: FleetValue<Kept | undefined>) {
    this.#clock = clock;
    this.#now = now;
    this.#shared = shared;
  }

  /** However old it is. */
  get last(): Snapshot | undefined {
    return this.#shared.copy?.value?.snapshot;
  }

  /** The snapshot, if it was at most a second old at that moment, even if polls pass it over. */
  freshAt(localTime: number): Snapshot | undefined {
    const snapshot = this.#usable()?.snapshot;
    return snapshot && this.#clock.estimateAt(localTime) <= endOf(snapshot) ? snapshot : undefined;
  }

  judge(request: HoldRequest, arrivedAt: number): ReserveRefusal | Doubt {
    const kept = this.#usable();
    const refusal = kept?.checkLease(request.lines);
    if (refusal === undefined) return this.freshAt(arrivedAt) ? 'open' : 'unknown';
    if (this.#clock.latestAt(arrivedAt) > (kept?.snapshot.lease?.until ?? 0)) return 'unknown';
    const isHolder = this.holders.matches(request);
    if (isHolder === undefined) return 'unknown';
    return isHolder ? 'holder' : refusal;
  }

  /** True once for each snapshot, when it is time to see to the next. */
  takeRenewal(): boolean {
    const kept = this.#shared.copy?.value;
    if (kept === undefined || this.#clock.estimateAt(this.#now()) < kept.renewAt) return false;
    kept.renewAt = Number.POSITIVE_INFINITY;
    return true;
  }

  /** Undefined if the snapshot is from before a change that this instance made. */
  keepStored(stored: Stored, buckets: number[], trip: RoundTrip): Snapshot | undefined {
    const known = this.#usable();
    const kept = stored.json === known?.json ? known : keptOf(JSON.parse(stored.json), stored.json);
    this.#clock.observe(Date.parse(kept.snapshot.sale.serverTime), endOf(kept.snapshot), trip);
    if (!this.#keep(kept, 'redis')) return undefined;
    if (stored.holdersVersion === this.holders.version) this.holders.fill(buckets, stored.buckets);
    return kept.snapshot;
  }

  /** False if the snapshot is from before such a change. */
  keepTaken({ snapshot, holders }: Taken, trip: RoundTrip): boolean {
    const serverTime = Date.parse(snapshot.sale.serverTime);
    this.#clock.observe(serverTime, serverTime + 1, trip);
    if (!this.#keep(keptOf(snapshot), 'database')) return false;
    if (holders !== null) this.holders.fill(ALL_BUCKETS, holders);
    return true;
  }

  /** Also refuses later any snapshot from before `changedAt`, on the database's clock. */
  forget(changedAt = 0): void {
    this.#shared.copy = undefined;
    this.#changedAt = Math.max(this.#changedAt, changedAt);
  }

  #keep(kept: Kept, tier: Tier): boolean {
    const [{ snapshot }, loadedAt] = [kept, this.#now()];
    if (snapshot.takenAt < this.#changedAt) return false;
    // Its last millisecond counts, since Redis still has it then.
    const until = loadedAt + endOf(snapshot) + 1 - this.#clock.estimateAt(loadedAt);
    this.#shared.copy = { value: kept, tier, loadedAt, until: snapshot.isForTickets ? 0 : until };
    if (snapshot.lease !== null && snapshot.lease.holdersVersion !== this.holders.version) {
      this.holders = new HolderFilter(snapshot.lease.holdersVersion);
    }
    return true;
  }

  /** Of any age, since a lease may outlast its snapshot, but not after the clock was set back. */
  #usable(): Kept | undefined {
    return this.#shared.copyAt(Number.NEGATIVE_INFINITY)?.value;
  }
}

function endOf(snapshot: Snapshot): number {
  return snapshot.takenAt + lifeOf(snapshot);
}

export function keptOf(snapshot: Snapshot, json = JSON.stringify(snapshot)): Kept {
  const ageMs = Math.max(MIN_RENEW_AGE_MS, RENEW_AGE_MS + RENEW_JITTER_MS * Math.log(1 - Math.random()));
  // A snapshot that ends with its lease is not renewed ahead: its successor would end at the same moment.
  const renewAt = lifeOf(snapshot) < MAX_AGE_MS ? Number.POSITIVE_INFINITY : snapshot.takenAt + ageMs;
  return { snapshot, json, checkLease: leaseCheckOf(snapshot), renewAt };
}
