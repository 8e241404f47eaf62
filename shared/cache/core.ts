import type { Runtime } from '../runtime/runtime.ts';
import type { Invalidation } from './changes.ts';
import type { HotKeys } from './hot-keys.ts';
import type { InvalidationLog } from './invalidation-log.ts';
import type { LoadBudget } from './load-budget.ts';
import type { Memory } from './memory.ts';
import type { Validator } from './validator.ts';

/** What all of an instance's caches share. */
export interface CacheCore {
  runtime: Runtime;
  memory: Memory;
  log: InvalidationLog;
  budget: LoadBudget;
  invalidate(invalidation: Invalidation): Promise<void>;
  /** Undefined for caches that live in memory alone. */
  validator?: Validator;
  /** Undefined unless there is a PostgreSQL, and so may be a scheduled function to warm them. */
  hotKeys?: HotKeys;
  /** Called when an absent key has been loaded for want of a Bloom filter. */
  onFilterMissed?: () => void;
}
