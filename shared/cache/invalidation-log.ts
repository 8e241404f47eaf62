import type { Change } from './changes.ts';
import type { Memory } from './memory.ts';

/** After checking the log, an instance trusts its memory for this long. */
export const VALID_MS = 1000;
const ENTRIES_REMEMBERED = 256;

/** What changed after the position `from`, up to the position `to`. */
export interface LogEntry {
  from: number;
  to: number;
  change: Change;
}

/** Where the log stood when a value was read. */
export interface Version {
  generation: number;
  position: number;
}

/** An end that seems more than a second away comes from a clock that went back, and counts as past. */
export function isBefore(end: number, now: number): boolean {
  return now < end && end <= now + VALID_MS;
}

/** This instance's copy of the invalidation log. It drops from memory whatever the entries name. */
export class InvalidationLog {
  /** Rises whenever changes may have been missed, which ends the trust in every copy so far. */
  generation = 0;
  epoch: string | undefined;
  /** Every change up to here has been dropped from memory. */
  position = 0;
  /** Every change after this position is in `#recent`. */
  #knownFrom = 0;
  #recent: LogEntry[] = [];
  readonly #memory: Memory;

  constructor(memory: Memory) {
    this.#memory = memory;
  }

  get version(): Version {
    return { generation: this.generation, position: this.position };
  }

  /** Entries may come twice, overlap, or leave a gap. */
  append({ from, to, change }: LogEntry): void {
    if (to <= this.position) return;
    if (change === null) {
      this.restart(this.epoch, to);
      return;
    }
    if (from > this.position) this.restart(this.epoch, from);
    this.#memory.drop(change);
    this.position = to;
    this.#recent.push({ from, to, change });
    if (this.#recent.length > ENTRIES_REMEMBERED) this.#knownFrom = (this.#recent.shift() as LogEntry).to;
  }

  restart(epoch?: string, position = 0): void {
    this.generation++;
    this.epoch = epoch;
    this.position = position;
    this.#knownFrom = position;
    this.#recent = [];
  }

  /** Whether a value that was read at `version`, and has these names and tags, may be out of date by now. */
  hasChangedSince({ generation, position }: Version, names: string[]): boolean {
    if (generation !== this.generation || position < this.#knownFrom) return true;
    if (position >= this.position) return false;
    return this.#recent.some(({ to, change }) => to > position && change?.some((name) => names.includes(name)));
  }
}
