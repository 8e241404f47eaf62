import { WRITE } from '../postgres/database.ts';
import { Fault } from '../runtime/fault.ts';
import type { Stores } from '../stores.ts';
import { splitName } from './names.ts';

const FIRST_REPORT_MS = 10_000;
const REPORT_EVERY_MS = 60_000;
const MAX_COUNTED = 2000;
const MAX_REPORTED = 200;
const MAX_KEPT = 1000;
const MAX_PINNED = 5000;
const HOT_FOR_MINUTES = 10;
// A key's score is its minute times this, plus its hits, so the latest come first and then the busiest.
const MINUTE_SCORE = 1e7;

export interface NamedKey {
  cache: string;
  key: string;
}

export interface HotKey extends NamedKey {
  /** On its busiest instance, in a minute at most. */
  hits: number;
}

/** The keys that the scheduled function keeps warm: those that traffic shows to be hot, and those pinned. */
export class HotKeys {
  readonly #stores: Stores;
  readonly #key: string;
  readonly #onChange: () => void;
  readonly #hits = new Map<string, number>();
  #reportAt: number | undefined;

  constructor(stores: Stores, onChange: () => void) {
    this.#stores = { ...stores, redis: stores.redis.tagged('cache', 'hot') };
    this.#key = this.#stores.redis.key('cache', 'hot');
    this.#onChange = onChange;
  }

  /** Only memory hits are noted, so the commands that they saved pay for the report. */
  note(name: string, hits: number): void {
    const { runtime, redis } = this.#stores;
    const earlier = this.#hits.get(name);
    if (earlier !== undefined || this.#hits.size < MAX_COUNTED) this.#hits.set(name, (earlier ?? 0) + hits);
    this.#reportAt ??= runtime.now() + FIRST_REPORT_MS;
    if (runtime.now() < this.#reportAt || redis.guard.shouldAvoid()) return;
    this.#reportAt = runtime.now() + REPORT_EVERY_MS;
    runtime.defer('reporting hot keys', this.#send().then(this.#onChange));
  }

  /** Sends what this instance has counted, and returns up to `limit` of the fleet's hot keys. */
  async report(limit: number): Promise<HotKey[]> {
    await this.#send();
    const oldest = (this.#minute() - HOT_FOR_MINUTES) * MINUTE_SCORE;
    const range = ['+inf', oldest, 'BYSCORE', 'REV', 'LIMIT', 0, limit, 'WITHSCORES'];
    const reply = await this.#stores.redis.command<string[]>('ZRANGE', [this.#key, ...range]);
    return Array.from({ length: reply.length / 2 }, (_, rank) => {
      const [cache, key] = splitName(reply[2 * rank] as string);
      return { cache, key, hits: Number(reply[2 * rank + 1]) % MINUTE_SCORE };
    });
  }

  async forget(names: string[]): Promise<void> {
    for (const name of names) this.#hits.delete(name);
    await this.#stores.redis.command('ZREM', [this.#key, ...names]);
  }

  pinned(): Promise<NamedKey[]> {
    return this.#stores.database.query('select cache, key from breakwater.pinned_keys order by cache, key');
  }

  async pin({ cache, key }: NamedKey): Promise<void> {
    const pinned = await this.#stores.database.query(
      `insert into breakwater.pinned_keys
       select $1, $2 where (select count(*) from breakwater.pinned_keys where (cache, key) <> ($1, $2)) < $3
       on conflict (cache, key) do update set key = excluded.key returning 1`,
      [cache, key, MAX_PINNED],
      WRITE,
    );
    if (pinned.length === 0) {
      throw new Fault('invalid_input', `${MAX_PINNED} keys are pinned already, which is the limit.`);
    }
    this.#onChange();
  }

  async unpin({ cache, key }: NamedKey): Promise<void> {
    const sql = 'delete from breakwater.pinned_keys where cache = $1 and key = $2';
    await this.#stores.database.query(sql, [cache, key], WRITE);
  }

  async #send(): Promise<void> {
    const { redis } = this.#stores;
    const busiest = [...this.#hits].sort(([, a], [, b]) => b - a).slice(0, MAX_REPORTED);
    this.#hits.clear();
    if (busiest.length === 0) return;
    const base = this.#minute() * MINUTE_SCORE;
    const members = busiest.flatMap(([name, hits]) => [base + Math.min(hits, MINUTE_SCORE - 1), name]);
    if ((await redis.command<number>('ZADD', [this.#key, 'GT', ...members])) === 0) return;
    await Promise.all([
      redis.command('ZREMRANGEBYRANK', [this.#key, 0, -MAX_KEPT - 1]),
      redis.command('EXPIRE', [this.#key, 86_400]),
    ]);
  }

  #minute(): number {
    return Math.floor(this.#stores.runtime.now() / 60_000);
  }
}
