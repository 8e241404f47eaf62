// The room as Redis keeps it, and what follows from that.
import clock from '../redis/clock.lua';
import type { Redis } from '../redis/redis.ts';
import { Script } from '../redis/script.ts';
import exchangeSource from './exchange.lua';
import followOrigin from './follow-origin.lua';
import type { Controls, Limits, Terms } from './options.ts';

const EXCHANGE = new Script<[room: string | null, holdsMs: number[]]>(clock, followOrigin, exchangeSource);

/** The origin's replies since the last report. */
export interface Replies {
  count: number;
  failed: number;
  totalMs: number;
}

export interface Asker {
  id: string;
  rank: string;
  isNew: boolean;
  sessionMs: number;
}

export interface State extends Limits {
  at: number;
  terms: Omit<Terms, 'name' | 'signer'>;
  controls: Controls & { changedAt: number };
  inside: number;
  waiting: number;
  admitted: number;
  /** How many could come in now, and the rank of the last who is called. */
  places: number;
  cursor: string;
  /** Each place at the head of the line, and ever fewer of the rest. */
  marks: [rank: string, place: number][];
  /** The part of `admitPerSecond` that the origin can take. */
  share: number;
  /** Of late: the time spent inside, and how many have left. */
  stayedMs: number;
  left: number;
  instances: number;
  censusAt: number;
}

export interface Report {
  terms?: State['terms'];
  /** An operator's changes, and whether they take the place of all earlier ones. */
  controls?: Controls;
  resets?: boolean;
  known?: Partial<State>;
  asking: Asker[];
  /** Each is a list of score, id, score, id. */
  ranks: string[];
  dues: string[];
  sessions: string[];
  replies: Replies;
  graceMs: number;
  /** How long a call takes to be answered, beyond the next poll. */
  leadMs: number;
  sweepEveryMs: number;
}

const NOTHING = { asking: [], ranks: [], dues: [], sessions: [], replies: {}, graceMs: 0, leadMs: 0, sweepEveryMs: 0 };

/** One script. There is no state until an instance has told Redis the room's terms. */
export async function exchange(
  redis: Redis,
  name: string,
  report: Partial<Report>,
): Promise<{ state?: State; holdsMs: number[] }> {
  const slot = redis.tagged('room', name);
  const keys = ['state', 'line', 'due', 'inside'].map((kind) => slot.key('room', kind, name));
  const [json, holdsMs] = await slot.runWithResend(EXCHANGE, keys, [JSON.stringify({ ...NOTHING, ...report })]);
  const state: State | undefined = json ? JSON.parse(json) : undefined;
  // Lua writes an empty list as an object.
  return { state: state && { ...state, marks: Object.values(state.marks) }, holdsMs };
}

/** How many wait before this rank: exact at the head of the line, and interpolated further back. */
export function aheadOf({ marks }: State, rank: number): number {
  let [low, high] = [0, marks.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (Number(marks[middle]?.[0]) < rank) low = middle + 1;
    else high = middle;
  }
  const [before, after] = [marks[low - 1], marks[low]];
  if (before === undefined || after === undefined) return before?.[1] ?? 0;
  const part = (rank - Number(before[0])) / (Number(after[0]) - Number(before[0]));
  return before[1] + Math.round(part * (after[1] - before[1] - 1));
}

/** The rate bounds the wait, and once the room is full, so does how long people stay. */
export function waitSecondsOf(state: State, ahead: number): number {
  const { maxActive, inside, stayedMs, left, terms } = state;
  const stayMs = Math.max(terms.sessionMs, left >= maxActive / 2 ? stayedMs / left : 0);
  const forPlace = ((ahead + 1 + inside - maxActive) / maxActive) * (stayMs / 1000);
  return Math.ceil(Math.max((ahead + 1) / (state.admitPerSecond * state.share), forPlace));
}
