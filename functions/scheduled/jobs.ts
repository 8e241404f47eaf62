import { pruneRecords } from '../../shared/operations/retention.ts';
import type { Services } from '../services.ts';
import { deliverWebhooks } from './deliver-webhooks.ts';
import { expireHolds } from './expire-holds.ts';
import { foldCategoryCounts } from './fold-category-counts.ts';
import { makeOffers } from './make-offers.ts';
import { pruneLocks } from './prune-locks.ts';
import { pruneOutbox } from './prune-outbox.ts';
import { rebuildBloom } from './rebuild-bloom.ts';
import { reconcilePayments } from './reconcile-payments.ts';
import { replayOutbox } from './replay-outbox.ts';
import { tidyStorefront } from './tidy-storefront.ts';
import { warmHotKeys } from './warm-hot-keys.ts';

/**
 * Does a bounded amount of work, is safe to run twice at once, and returns figures for the report. If work is left,
 * now or for later, `dueInMs` among them says when to run it again.
 */
export type Job = (services: Services) => Promise<object>;

/** By the name that a `JobSignal` gives. The quick and urgent come first, and the one that is heavy on the CPU last. */
export const JOBS: Record<string, Job> = {
  replayOutbox,
  reconcilePayments,
  expireHolds,
  makeOffers,
  warmHotKeys,
  pruneOutbox,
  foldCategoryCounts,
  pruneLocks,
  pruneRecords,
  tidyStorefront,
  deliverWebhooks,
  rebuildBloom,
};
