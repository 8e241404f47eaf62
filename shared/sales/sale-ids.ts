import { ignoreOutage } from '../runtime/fault.ts';
import { RecentCopies } from './recent-copies.ts';
import type { SaleContext } from './sale-context.ts';

const WARY_MS = 10_000;
const MAX_IDS = 50_000;

const IDS = `select array(select id from breakwater.sales limit ${MAX_IDS + 1}) as ids`;

/**
 * Keeps made-up ids away from PostgreSQL. An instance asks it about one unfamiliar id at a time. Others, and for ten
 * seconds after a miss all, are looked up in the fleet's copy of the ids. A sale newer than that copy never gets here,
 * since saving it leaves a mark in Redis.
 */
export class SaleIds {
  readonly #now: () => number;
  readonly #copies: RecentCopies<string[]>;
  #onTrial: string | undefined;
  #waryUntil = 0;

  constructor(context: SaleContext) {
    this.#now = context.runtime.now;
    this.#copies = new RecentCopies(
      context,
      'ids',
      async () => (await context.database.one<{ ids: string[] }>(IDS)).ids,
    );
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

  forget(): string[] {
    return this.#copies.forget(['all']);
  }
}
