import clock from '../redis/clock.lua';
import { Script } from '../redis/script.ts';
import { randomToken } from '../runtime/ids.ts';
import type { ChangeSource, Verdict } from './change-source.ts';
import { type Invalidation, keysToDelete, toChange } from './changes.ts';
import invalidate from './lua/invalidate.lua';
import state from './lua/state.lua';
import type { State, StateReader } from './state.ts';

const INVALIDATE = new Script<null>(clock, state, invalidate);
const NOTHING: Invalidation = { caches: [], tags: [] };

/** For a cache without PostgreSQL. Redis has the only record of a change, so whatever it holds counts as fresh. */
export class DirectSource implements ChangeSource {
  readonly #states: StateReader;

  constructor(states: StateReader) {
    this.#states = states;
  }

  async invalidate(invalidation: Invalidation): Promise<void> {
    const { log } = this.#states;
    try {
      await this.#send(invalidation);
      const { epoch, position } = await this.#states.read([], { fromLeader: true, withLog: true });
      if (log.epoch !== epoch) log.restart(epoch, position);
    } catch (error) {
      log.restart();
      throw error;
    }
  }

  async verify({ isOurs }: State): Promise<Verdict> {
    if (isOurs) return 'fresh';
    await this.#send(NOTHING);
    return 'repaired';
  }

  /** A leader that is behind has lost writes, and nothing can bring them back. This moves its position past them. */
  async catchUp({ isFromLeader }: State): Promise<void> {
    if (isFromLeader) await this.#send(NOTHING);
  }

  async #send(invalidation: Invalidation): Promise<void> {
    const { redis, keys } = this.#states;
    const declared = [keys.state, keys.log, ...keysToDelete(keys, invalidation)];
    await redis.runWithResend(INVALIDATE, declared, [randomToken(), JSON.stringify(toChange(invalidation))]);
  }
}
