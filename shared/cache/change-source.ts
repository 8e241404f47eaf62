import type { Invalidation } from './changes.ts';
import type { State } from './state.ts';

/**
 * - `fresh`: Redis has had every invalidation that is due.
 * - `checked`: it may not have, but this instance's own log has.
 * - `busy`: another instance is bringing Redis up to date. Ask again in a moment.
 * - `repaired`: this instance has just done so. Ask again.
 * - `stale`: there is no telling.
 */
export type Verdict = 'fresh' | 'checked' | 'busy' | 'repaired' | 'stale';

/** How invalidations reach Redis: through PostgreSQL's outbox, or directly. */
export interface ChangeSource {
  /** When it returns, no instance serves what came before as fresh for more than a second, and this one not at all. */
  invalidate(invalidation: Invalidation): Promise<void>;
  /** Says whether the values that came with `state` can be trusted. Unless `mayWait`, it does not answer `busy`. */
  verify(state: State, mayWait: boolean): Promise<Verdict>;
  /** For a `state` that lacks a change which this instance knows of. */
  catchUp(state: State): Promise<void>;
}
