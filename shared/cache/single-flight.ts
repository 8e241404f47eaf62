import type { CacheCore } from './core.ts';
import { isBefore, VALID_MS, type Version } from './invalidation-log.ts';
import type { ReadThrough } from './read-through.ts';
import { LoadRefused, type Read, type Wanted } from './reads.ts';

interface Flight<Value> {
  read: Promise<Read<Value>>;
  startedAt: number;
  version: Version;
}

/** Readers of one key share a read, as long as it is recent enough to be fresh for them. */
export class SingleFlight<Value> {
  readonly #core: CacheCore;
  readonly #through: ReadThrough<Value>;
  readonly #flights = new Map<string, Flight<Value>>();

  constructor(core: CacheCore, through: ReadThrough<Value>) {
    this.#core = core;
    this.#through = through;
  }

  read(wanted: Wanted<Value>): Promise<Read<Value>> {
    // The flight may be waiting for the very loader that is reading.
    if (this.#through.loads.isNested) return this.#through.read(wanted);
    const flight = this.#flights.get(wanted.key);
    return flight !== undefined && this.#isFreshFor(flight, wanted) ? this.#join(flight, wanted) : this.#start(wanted);
  }

  async #join({ read }: Flight<Value>, wanted: Wanted<Value>): Promise<Read<Value>> {
    try {
      // Its refresh belongs to the reader who started it.
      const { value, tier } = await this.#core.runtime.join(read, this.#through.timeoutMs, 'A shared read');
      return { value, tier };
    } catch (error) {
      if (error instanceof LoadRefused) return this.read(wanted);
      throw error;
    }
  }

  #isFreshFor({ startedAt, version }: Flight<Value>, { name, tags, fromLeader }: Wanted): boolean {
    const { runtime, log } = this.#core;
    // With no other instance to hear from, the log knows of every change at once.
    const isRecent = this.#core.validator === undefined || isBefore(startedAt + VALID_MS, runtime.now());
    return !fromLeader && isRecent && !log.hasChangedSince(version, [name, ...tags]);
  }

  /** Each step of a read has its own deadline, so the reader who starts it needs no timer. */
  #start(wanted: Wanted<Value>): Promise<Read<Value>> {
    const { runtime, log } = this.#core;
    const read = this.#through.read(wanted).finally(() => {
      if (this.#flights.get(wanted.key)?.read === read) this.#flights.delete(wanted.key);
    });
    this.#flights.set(wanted.key, { read, startedAt: runtime.now(), version: log.version });
    return runtime.share(read);
  }
}
