import { BULK, type QueryOptions } from '../../postgres/database.ts';
import clock from '../../redis/clock.lua';
import { Election } from '../../redis/election.ts';
import { Script } from '../../redis/script.ts';
import { Fault } from '../../runtime/fault.ts';
import { SharedCalls } from '../../runtime/shared-call.ts';
import { within } from '../../runtime/time.ts';
import type { Stores } from '../../stores.ts';
import { sharedRepair } from '../repair.ts';
import { MEMBERS_PER_CALL, replaceSet } from '../staging/staging.ts';
import { BEST_SELLERS, boardKey, boardSlot, negated } from './boards.ts';
import countSales from './count-sales.lua';
import cursor from './cursor.lua';
import findPosition from './position.lua';
import tally from './tally.lua';

const CATCH_UP_EVERY_MS = 1000;
const REBUILD_LEASE_MS = 10_000;
const WHAT = 'Counting best sellers';
const START = '0';

/** A longer backlog of events takes several counts. */
type Effort = QueryOptions & { maxNewEvents: number };
const QUICK: Effort = { maxNewEvents: 5000 };
const THOROUGH: Effort = { ...BULK, maxNewEvents: 200_000 };

const POSITION = new Script<string | null>(cursor, findPosition);
const COUNT = new Script<'counted' | 'overtaken'>(clock, tally, cursor, countSales);

/** Positions are those of the order feed. */
interface Stretch {
  after: string;
  through: string;
  units: [productId: string, change: number][];
}

export interface Progress {
  /** The id of the last order event that the board reflects. */
  position: string;
  productsChanged: number;
}

/** Keeps the best-sellers board, of units ordered less units refunded, in step with the order feed. */
export class BestSellers {
  readonly #stores: Stores;
  readonly #keys: [board: string, cursor: string];
  readonly #lock: string;
  readonly #election: Election;
  readonly #counts: SharedCalls<void>;
  readonly #repair: () => Promise<string>;
  #countedAt = -Infinity;

  constructor(stores: Stores) {
    const redis = boardSlot(stores.redis, BEST_SELLERS);
    const key = (kind: string): string => redis.key('storefront', kind);
    this.#stores = { ...stores, redis };
    this.#keys = [boardKey(stores.redis, BEST_SELLERS), key('best-sellers-cursor')];
    this.#lock = key('best-sellers-lease');
    this.#election = new Election(stores, { termMs: CATCH_UP_EVERY_MS });
    this.#counts = new SharedCalls(stores.runtime, WHAT, 2000 + 3 * stores.runtime.settings.timeoutMs);
    this.#repair = sharedRepair(stores, {
      what: WHAT,
      lock: key('best-sellers-rebuild'),
      termMs: REBUILD_LEASE_MS,
      get: () => this.#position(),
      rebuild: async () => (await this.rebuild()).position,
    });
  }

  /** Runs `read` on a board that is up to date. However many read, the fleet asks PostgreSQL about once a second. */
  async whenFresh<T>(read: (cursorKey: string) => Promise<T | 'lost'>): Promise<T> {
    const [, cursorKey] = this.#keys;
    const isDue = this.#stores.runtime.now() - this.#countedAt >= CATCH_UP_EVERY_MS;
    if (isDue) await this.#counts.run(this.#lock, () => this.#countIfElected());
    const found = await read(cursorKey);
    if (found !== 'lost') return found;
    await this.#repair();
    const repaired = await read(cursorKey);
    if (repaired === 'lost') throw new Fault('store_unavailable', 'Redis lost the best sellers again.');
    return repaired;
  }

  async catchUp(): Promise<Progress> {
    return this.#countAfter((await this.#position()) ?? START, THOROUGH);
  }

  /** Readers see the old board until the new one replaces it. */
  rebuild(): Promise<Progress> {
    return this.#countAfter(START, THOROUGH);
  }

  async #countIfElected(): Promise<void> {
    const { runtime } = this.#stores;
    const turn = await this.#election.stand(this.#lock);
    this.#countedAt = runtime.now();
    if (turn !== 'elected') return;
    const position = await this.#position();
    if (position === undefined) return void (await this.#repair());
    // The board can be served as it is, so a slow or failing database only makes it late.
    const counting = this.#countAfter(position, QUICK);
    runtime.defer('counting best sellers', counting);
    await within(counting, runtime.settings.timeoutMs, WHAT).catch(() => {});
  }

  async #position(): Promise<string | undefined> {
    return (await this.#stores.redis.run(POSITION, this.#keys)) ?? undefined;
  }

  async #countAfter(position: string, { maxNewEvents, timeoutMs }: Effort): Promise<Progress> {
    const { redis, database } = this.#stores;
    const statement = 'select * from breakwater.units_sold($1, $2)';
    const { after, through, units } = await database.one<Stretch>(statement, [position, maxNewEvents], { timeoutMs });
    if (after === START) await this.#replace(through, units);
    else if (units.length > MEMBERS_PER_CALL) return this.rebuild();
    else if (through !== after) await redis.runWithResend(COUNT, this.#keys, [after, through, ...units.flat()]);
    return { position: through, productsChanged: units.length };
  }

  async #replace(through: string, totals: Stretch['units']): Promise<void> {
    const { redis } = this.#stores;
    const members = totals.map(([productId, total]) => [negated(total), productId]);
    const swap = await replaceSet(redis, this.#keys, `${through} ${members.length}`, 'ZADD', members);
    // If the swap was sent twice, another instance may have counted on in between.
    if (swap === 'adopted' || Number((await this.#position()) ?? -1) >= Number(through)) return;
    throw new Fault('store_unavailable', 'Redis lost a part of the recounted best sellers.');
  }
}
