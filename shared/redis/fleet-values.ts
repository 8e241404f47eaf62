import { LRUCache } from 'lru-cache';
import { ignoreOutage } from '../runtime/fault.ts';
import type { Fleet } from './election.ts';
import { type Copy, FleetValue, type Shared } from './fleet-value.ts';

const MAX_IDS = 1000;
const MAX_CHARACTERS = 2 ** 23;

export interface FleetValuesOptions<Value> {
  /** Names the values in error messages. */
  what: string;
  /** From the start of a load. */
  lifeMs: number;
  /** `forget` deletes many of these in one command, so they must all belong to one entity. */
  keyOf(id: string, part: 'value' | 'lock'): string;
  /** The value must survive JSON. */
  load(id: string): Promise<Value>;
  /** A clock that the fleet agrees on better than on each instance's own. */
  fleetNow(): number;
}

/** A `FleetValue` for each id, kept in Redis as JSON. */
export class FleetValues<Value> {
  readonly #fleet: Fleet;
  readonly #options: FleetValuesOptions<Value>;
  readonly #filled = new LRUCache<string, FleetValue<Value>>({ max: MAX_IDS, maxSize: MAX_CHARACTERS });
  /** Apart, so that ids whose loads fail cannot push out the copies that an outage needs. */
  readonly #empty = new LRUCache<string, FleetValue<Value>>({ max: MAX_IDS });

  constructor({ redis, runtime }: Fleet, options: FleetValuesOptions<Value>) {
    this.#fleet = { redis: redis.optional(), runtime };
    this.#options = options;
  }

  peek(id: string): Shared<Value> | undefined {
    return this.#filled.get(id)?.peek();
  }

  /** `beforeFetch` runs if memory cannot answer, and may throw to refuse this reader. */
  async read(id: string, beforeFetch?: () => void): Promise<Shared<Value>> {
    const kept = this.peek(id);
    if (kept !== undefined) return kept;
    beforeFetch?.();
    return (this.#find(id) ?? this.#add(id)).read(this.#fleet.runtime.now());
  }

  /** Makes the next read here, and on any instance without its own copy, load them again. */
  async forget(ids: string[]): Promise<void> {
    const { keyOf } = this.#options;
    for (const id of ids) this.#drop(id);
    const keys = ids.flatMap((id) => [keyOf(id, 'value'), keyOf(id, 'lock')]);
    await this.#fleet.redis.delete(keys).catch(ignoreOutage);
  }

  #add(id: string): FleetValue<Value> {
    const { what, lifeMs, keyOf } = this.#options;
    const shared: FleetValue<Value> = new FleetValue(this.#fleet, {
      what,
      lifeMs,
      termMs: Math.ceil(lifeMs / 2),
      retriesForLatecomers: false,
      lock: () => keyOf(id, 'lock'),
      get: () => this.#get(id, shared),
      load: () => this.#load(id, shared),
    });
    this.#empty.set(id, shared);
    return shared;
  }

  async #get(id: string, shared: FleetValue<Value>): Promise<Copy<Value> | undefined> {
    const { redis, runtime } = this.#fleet;
    const { lifeMs, keyOf, fleetNow } = this.#options;
    const json = await redis.command<string | null>('GET', [keyOf(id, 'value')]).catch(ignoreOutage);
    if (!json) return undefined;
    const { value, askedAt }: { value: Value; askedAt: number } = JSON.parse(json);
    const loadedAt = runtime.now() - Math.min(Math.max(fleetNow() - askedAt, 0), lifeMs);
    shared.copy = { value, tier: 'redis', loadedAt, until: loadedAt + lifeMs };
    this.#weigh(id, shared, json.length);
    return shared.copy;
  }

  async #load(id: string, shared: FleetValue<Value>): Promise<Copy<Value>> {
    const { redis, runtime } = this.#fleet;
    const { lifeMs, keyOf, load, fleetNow } = this.#options;
    const [askedAt, until] = [fleetNow(), runtime.now() + lifeMs];
    const value = await load(id);
    const [json, loadedAt] = [JSON.stringify({ value, askedAt }), runtime.now()];
    if (loadedAt < until) {
      await redis.command('SET', [keyOf(id, 'value'), json, 'PX', until - loadedAt]).catch(ignoreOutage);
    }
    shared.copy = { value, tier: 'database', loadedAt, until };
    this.#weigh(id, shared, json.length);
    return shared.copy;
  }

  /** The cache weighs an entry only when it is added. One that was forgotten during its fetch stays out. */
  #weigh(id: string, shared: FleetValue<Value>, characters: number): void {
    if (this.#find(id) !== shared) return;
    this.#drop(id);
    this.#filled.set(id, shared, { size: characters });
  }

  #find(id: string): FleetValue<Value> | undefined {
    return this.#filled.get(id) ?? this.#empty.get(id);
  }

  #drop(id: string): void {
    this.#filled.delete(id);
    this.#empty.delete(id);
  }
}
