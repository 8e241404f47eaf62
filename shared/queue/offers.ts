import { call } from '../postgres/calls.ts';
import { BULK, PURCHASE } from '../postgres/database.ts';
import { Election } from '../redis/election.ts';
import { Pacer } from '../runtime/pacer.ts';
import { sleep } from '../runtime/time.ts';
import type { Sales } from '../sales/sales.ts';
import type { JobSignal } from '../schedule/job-signal.ts';
import type { Stores } from '../stores.ts';
import { roundAfter } from './draw.ts';
import { QUEUE_SETTINGS } from './settings.ts';

/** On Lambda a request waits for what it started, so what a round leaves is left to the next. */
const ROUND_MS = 500;
const ON_SCHEDULE_MS = 15_000;
const ROUND_EVERY_MS = 500;

/** A scheduled run gives a draw only the time that it has left. */
const DRAW_MS = 55_000;

const AGENDA = `
  select sale_id as "saleId", ceil(extract(epoch from due_at - now()) * 1000)::float8 as "dueInMs"
  from breakwater.queues queue join breakwater.sales sale on sale.id = sale_id, breakwater.queue_due_at(sale, queue.*) due_at
  where due_at is not null order by due_at limit 100`;

/** Makes the draw and the offers. No process is in charge: any may try, and PostgreSQL lets one at a time. */
export class Offers {
  readonly #stores: Stores;
  readonly #signal: JobSignal;
  readonly #sales: Sales;
  readonly #election: Election;
  readonly #pacer = new Pacer({ perSecond: 1, maxKeys: 256 });

  constructor(stores: Stores, sales: Sales, signal: JobSignal) {
    this.#stores = stores;
    this.#sales = sales;
    this.#signal = signal;
    this.#election = new Election(stores, { termMs: 1000 });
  }

  /** For a read that finds an entry waiting, since its reader may never poll the sale. */
  makeInBackground(saleId: string): void {
    const { runtime, redis } = this.#stores;
    if (!this.#pacer.take(runtime.now(), saleId)) return;
    const standing = this.#election.stand(redis.key('queue', 'offers', saleId));
    runtime.defer(
      'making offers',
      standing.then((turn) => (turn === 'wait' ? undefined : this.#advance(saleId))),
    );
  }

  /** For whoever renews a sale's status and finds work due. */
  async makeDue(saleId: string): Promise<void> {
    // The polls may stop before the offers run out.
    this.#signal.dueIn();
    await this.#advance(saleId);
  }

  /** For the scheduled function. It keeps to each queue's pace for a while, since nobody else may be there to. */
  async makeOnSchedule(deadline: number): Promise<{ queues: number; dueInMs: number | null }> {
    const { database, runtime } = this.#stores;
    const stopAt = Math.min(deadline, runtime.now() + ON_SCHEDULE_MS);
    const advanced = new Set<string>();
    for (let round = 0; ; round++) {
      const agenda = await database.query<{ saleId: string; dueInMs: number }>(AGENDA, [], BULK);
      const due = agenda.filter(({ dueInMs }) => dueInMs <= 0);
      const isOver = runtime.now() >= stopAt || round >= ON_SCHEDULE_MS / ROUND_EVERY_MS;
      if (due.length === 0 || isOver) return { queues: advanced.size, dueInMs: agenda[0]?.dueInMs ?? null };
      if (round > 0) await sleep(ROUND_EVERY_MS);
      for (const { saleId } of due) {
        if (runtime.now() >= stopAt) break;
        advanced.add(saleId);
        // One sale that is locked or broken holds up no other. It stays due, and so is tried again.
        await this.#advance(saleId, deadline).catch((error: unknown) =>
          runtime.logFault(error, { job: 'makeOffers', saleId }),
        );
        await this.#sales.invalidate(saleId);
      }
    }
  }

  async #advance(saleId: string, deadline = Infinity): Promise<void> {
    const { database, runtime } = this.#stores;
    const advance = (): Promise<'draw' | 'advance' | 'rest'> => call(database, 'advance_queue', [saleId], PURCHASE);
    let next = await advance();
    if (next === 'draw') {
      await this.#draw(saleId, Math.min(deadline, runtime.now() + DRAW_MS));
      next = await advance();
    }
    const stopAt = runtime.now() + ROUND_MS;
    while (next === 'advance' && runtime.now() < stopAt) next = await advance();
  }

  async #draw(saleId: string, deadline: number): Promise<void> {
    const { database, runtime } = this.#stores;
    const draw = (beacon: object | null): Promise<{ sealedAt: string | null }[]> => {
      const timeoutMs = Math.max(1, Math.ceil(deadline - runtime.now()));
      return database.transaction(
        async (query) => {
          // A large draw may need longer than the role's statement_timeout.
          await query(`set local statement_timeout = ${timeoutMs}`);
          return query('select breakwater.draw_queue($1, $2) as "sealedAt"', [saleId, beacon]);
        },
        { timeoutMs },
      );
    };
    const sealedAt = (await draw(null))[0]?.sealedAt;
    if (!sealedAt) return;
    const { fetchSignature } = await import('./beacon.ts');
    const { settings } = runtime;
    const { drandUrls } = settings.of(QUEUE_SETTINGS);
    await draw({
      sealedAt,
      signature: await fetchSignature(roundAfter(sealedAt).round, drandUrls, settings.timeoutMs),
    });
  }
}
