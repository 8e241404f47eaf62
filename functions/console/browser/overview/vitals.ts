import { BreakwaterError } from '../../../../shared/client/client.ts';
import type { Vitals } from '../../../../shared/metrics/vitals-schema.ts';
import { api, POLLED } from '../api.ts';
import { accepted } from '../kit/errors.ts';

export type Sample = Vitals['history'][number];

export interface Health {
  vitals: Vitals;
  /** What is wrong with PostgreSQL, if anything is. */
  databaseTrouble: string | undefined;
}

/** It fails only if the server itself does not answer. */
export async function readHealth(afterMs: number): Promise<Health> {
  const [vitals, databaseTrouble] = await Promise.all([
    accepted(api.send<Vitals>('GET', '/v1/admin/vitals', { attempts: 1, timeoutMs: 8000, query: { afterMs } })),
    probeDatabase(),
  ]);
  return { vitals, databaseTrouble };
}

/** A breaker opens only after many calls have failed, so a frozen database is told by a statement of our own. */
async function probeDatabase(): Promise<string | undefined> {
  try {
    await api.admin.listSales({ limit: 1 }, POLLED);
  } catch (error) {
    if (!(error instanceof BreakwaterError)) throw error;
    const isSilent = ['no_reply', 'store_unavailable'].includes(error.code);
    return isSilent
      ? 'PostgreSQL is not answering. Reads come from copies, and nobody can reserve or pay.'
      : error.message;
  }
}
