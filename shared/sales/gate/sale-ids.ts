import { call } from '../../postgres/calls.ts';
import type { Database } from '../../postgres/database.ts';
import type { FleetValues } from '../../redis/fleet-values.ts';
import { ignoreOutage } from '../../runtime/fault.ts';
import { sleep } from '../../runtime/time.ts';
import { recentCopies, type SaleContext } from './sale-context.ts';
import { MAX_AGE_MS } from './snapshot.ts';

const WARY_MS = 10_000;
const MAX_IDS = 50_000;
/** How long a copy of the ids is in use, with a margin for slow calls. */
const COPY_LIFE_MS = 1.25 * MAX_AGE_MS;

const COPY_AGE = `
  select (extract(epoch from clock_timestamp()) * 1000 - last_value)::float8 as "ageMs" from breakwater.sale_ids_copied_at`;

/** Call it after a new sale's commit. Once it resolves, no instance takes that sale's id for a made-up one. */
export async function outlastCopiesOfIds(database: Database): Promise<void> {
  const copy = await database.one<{ ageMs: number }>(COPY_AGE).catch(ignoreOutage);
  const leftMs = COPY_LIFE_MS - Math.max(0, copy?.ageMs ?? 0);
  if (leftMs > 0) await sleep(leftMs);
}

/**
 * Keeps made-up ids away from PostgreSQL. An instance asks it about one unfamiliar id at a time. Others, and for ten
 * seconds after a miss all, are looked up in the fleet's copy of the ids.
 */
export class SaleIds {
  readonly #now: () => number;
  readonly #copies: FleetValues<string[]>;
  #onTrial: string | undefined;
  #waryUntil = 0;

  constructor(context: SaleContext) {
    this.#now = context.runtime.now;
    this.#copies = recentCopies(context, 'ids', () => call(context.database, 'copy_sale_ids', [MAX_IDS + 1], {}));
  }

  async mayExist(id: string): Promise<boolean> {
    if (this.#now() >= this.#waryUntil) {
      this.#onTrial = id;
      this.#waryUntil = this.#now() + WARY_MS;
    }
    if (id === this.#onTrial) return true;
    const copy = await this.#copies.read('all').catch(ignoreOutage);
    // An old "there is none" could be a false 404.
    if (copy === undefined || copy.tier === 'stale' || copy.value.length > MAX_IDS || copy.value.includes(id))
      return true;
    this.#waryUntil = this.#now() + WARY_MS;
    return false;
  }

  /** Takes PostgreSQL's word on an id. */
  settle(id: string, exists: boolean): void {
    if (id !== this.#onTrial) return;
    this.#onTrial = undefined;
    if (exists) this.#waryUntil = 0;
  }
}
