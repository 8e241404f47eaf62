import type { Argument, Redis } from '../redis/redis.ts';
import type { Script } from '../redis/script.ts';
import { ignoreOutage } from '../runtime/fault.ts';
import type { Stores } from '../stores.ts';

/** Redis only spares PostgreSQL work in a sale. So a failed call gives undefined, and a failing Redis is left alone. */
export class OptionalRedis {
  readonly #redis: Redis;
  readonly #databaseId: string;

  constructor({ redis, database }: Stores) {
    this.#redis = redis.optional();
    this.#databaseId = database.addressId;
  }

  /** Two databases on one Redis share no key. */
  key(kind: string, id: string): string {
    return this.#redis.key('sales', kind, this.#databaseId, id);
  }

  command<Reply>(name: string, args: Argument[]): Promise<Reply | undefined> {
    return this.#redis.command<Reply>(name, args).catch(ignoreOutage);
  }

  run<Reply>(script: Script<Reply>, keys: string[], args: Argument[] = []): Promise<Reply | undefined> {
    return this.#redis.run(script, keys, args).catch(ignoreOutage);
  }
}
