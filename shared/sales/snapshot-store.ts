import type { Argument } from '../redis/redis.ts';
import { Script } from '../redis/script.ts';
import { randomToken } from '../runtime/ids.ts';
import admit from './admit.lua';
import type { HoldRequest } from './decisions.ts';
import type { OptionalRedis } from './optional-redis.ts';
import publishSnapshot from './publish-snapshot.lua';
import { lifeOf, MAX_AGE_MS, type Snapshot, ticketsOf } from './snapshot.ts';

/** The lock is left to expire, so that those who volunteer just after a renewal do not repeat it. */
export const LOCK_MS = 300;

export type Admission = 'ticketed' | 'elected' | 'wait' | 'changed';

/** The buckets of a lease's filter. `pending`: another instance is building them, and will publish them. */
export type Holders = string[] | 'unchanged' | 'pending';

const ADMIT = new Script<Admission>(admit);
const PUBLISH = new Script<null>(publishSnapshot);

export interface Stored {
  json: string | null;
  /** The version of the holder filter that `buckets` are from. */
  holdersVersion: string | null;
  buckets: string[];
}

/** One sale's snapshot, holder filter and tickets in Redis: the fields of one hash. Undefined means Redis is down. */
export class SnapshotStore {
  readonly #redis: OptionalRedis;
  readonly #now: () => number;
  readonly #key: string;
  readonly #lock: string;
  readonly #caller = randomToken();

  constructor(redis: OptionalRedis, now: () => number, saleId: string) {
    this.#redis = redis;
    this.#now = now;
    this.#key = redis.key('snapshot', saleId);
    this.#lock = redis.key('renewal', saleId);
  }

  /** One plain command, which takes no lock in Redis and which a replica may answer. */
  async read(buckets: number[]): Promise<Stored | undefined> {
    const fields = await this.#redis.command<(string | null)[]>('HMGET', [
      this.#key,
      'snapshot',
      'holders',
      ...buckets,
    ]);
    if (fields === undefined) return undefined;
    const [json = null, holdersVersion = null, ...texts] = fields;
    return { json, holdersVersion, buckets: texts as string[] };
  }

  admit(requests: HoldRequest[], knownTakenAt = 0): Promise<Admission | undefined> {
    // A shopper takes tickets once, however many requests they have in the batch.
    const asks = [...new Map(requests.map(({ shopperId, lines }) => [shopperId, lines])).values()];
    return this.#redis.run(ADMIT, [this.#key, this.#lock], [JSON.stringify(asks), this.#caller, knownTakenAt, LOCK_MS]);
  }

  /** The election alone, in one command: for a renewal, or when there is no snapshot and so no tickets. */
  async volunteer(): Promise<'elected' | 'wait' | undefined> {
    const reply = await this.#redis.command<'OK' | null>('SET', [this.#lock, this.#caller, 'NX', 'PX', LOCK_MS]);
    return reply === null ? 'wait' : reply && 'elected';
  }

  /** For an elected instance that has nothing to publish. */
  async resign(): Promise<void> {
    await this.#redis.command('DEL', [this.#lock]);
  }

  /** Redis's clock less this instance's, or a little below. */
  async readClock(): Promise<number | undefined> {
    const time = await this.#redis.command<[string, string]>('TIME', []);
    return time && Number(time[0]) * 1000 + Math.floor(Number(time[1]) / 1000) - this.#now() - 1;
  }

  /** `askedAt` is on Redis's clock, and no later than the start of the statement that took the snapshot. */
  async publish(snapshot: Snapshot, holders: Holders, askedAt: number): Promise<void> {
    const lifeMs = lifeOf(snapshot);
    const fields: Argument[] = ['snapshot', JSON.stringify(snapshot), 'takenAt', snapshot.takenAt];
    fields.push('tickets', JSON.stringify(ticketsOf(snapshot)));
    // While the filter is pending, buyers take tickets, and the others wait for it as for any elected instance.
    fields.push('elected', holders === 'pending' ? holders : '');
    if (snapshot.lease !== null && Array.isArray(holders)) {
      fields.push('holders', snapshot.lease.holdersVersion, ...holders.flatMap((text, bucket) => [bucket, text]));
    }
    // The successor of a short snapshot, as at the start of a sale, must not have to wait for the lock.
    const keys = lifeMs < MAX_AGE_MS ? [this.#key, this.#lock] : [this.#key];
    await this.#redis.run(PUBLISH, keys, [askedAt + lifeMs, ...fields]);
  }

  async drop(): Promise<void> {
    await this.#redis.command('DEL', [this.#key, this.#lock]);
  }
}
