import type { CacheCore } from './core.ts';
import { isBefore, VALID_MS, type Version } from './invalidation-log.ts';
import { LoadRefused, type Read, type Wanted } from './reads.ts';

interface Flight<Value> {
  read: Promise<Read<Value>>;
  startedAt: number;
  version: Version;
}

/** Readers of one key share a read, as long as it is recent enough to be fresh for them. Callers keep it alive. */
export class SingleFlight<Value> {
  readonly #core: CacheCore;
  readonly #read: (wanted: Wanted<Value>) => Promise<Read<Value>>;
  readonly #flights = new Map<string, Flight<Value>>();

  constructor(core: CacheCore, read: (wanted: Wanted<Value>) => Promise<Read<Value>>) {
    this.#core = core;
    this.#read = read;
  }

  async read(wanted: Wanted<Value>): Promise<Read<Value>> {
    const flight = this.#flights.get(wanted.key);
    if (flight === undefined || !this.#isFreshFor(flight, wanted)) return this.#start(wanted);
    try {
      // Its refresh belongs to the reader who started it.
      const { value, tier } = await flight.read;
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

  #start(wanted: Wanted<Value>): Promise<Read<Value>> {
    const { runtime, log } = this.#core;
    const read = this.#read(wanted).finally(() => {
      if (this.#flights.get(wanted.key)?.read === read) this.#flights.delete(wanted.key);
    });
    this.#flights.set(wanted.key, { read, startedAt: runtime.now(), version: log.version });
    return read;
  }
}
