import { Fault } from '../runtime/fault.ts';
import { Semaphore } from '../runtime/semaphore.ts';
import { sleep } from '../runtime/time.ts';
import type { Connection, Connections } from './connections.ts';
import { faultOf, isFull } from './errors.ts';

const CROWDED_FOR_MS = 10_000;
// One for reads and one for purchases.
const KEPT_WHEN_CROWDED = 2;
// The mean pause between tries for a connection. Purchases try more often, and so get most of those that come free.
const PURCHASE_PAUSE_MS = 20;
const READ_PAUSE_MS = 100;

export interface Claim {
  isPurchase: boolean;
  deadline: number;
}

/**
 * This instance's share of a server's connections. Once the server has said that it is full, the instance makes room
 * for the fleet's purchases: for a while it runs one read at a time, and closes the connections that it can spare.
 */
export class ConnectionShare {
  readonly #connections: Connections;
  readonly #now: () => number;
  readonly #oneRead: Semaphore;
  #crowdedUntil = 0;
  #waitingPurchases = 0;

  constructor(connections: Connections, now: () => number) {
    this.#connections = connections;
    this.#now = now;
    this.#oneRead = new Semaphore(1, now);
  }

  /** Lends `work` a connection. If `work` throws, the connection is closed, which rolls back what it began. */
  use<T>(claim: Claim, work: (connection: Connection) => Promise<T>): Promise<T> {
    if (claim.isPurchase || !this.#isCrowded) return this.#lend(claim, work);
    return this.#oneRead.run(timeLeft(claim, this.#now()), 'PostgreSQL', () => this.#lend(claim, work));
  }

  get #isCrowded(): boolean {
    return this.#now() < this.#crowdedUntil;
  }

  async #lend<T>(claim: Claim, work: (connection: Connection) => Promise<T>): Promise<T> {
    const connection = await this.#open(claim);
    try {
      const result = await work(connection);
      connection.release(this.#isCrowded && this.#connections.count() > KEPT_WHEN_CROWDED ? 'close' : 'keep');
      return result;
    } catch (error) {
      connection.release('close');
      throw error;
    }
  }

  /** Nothing has been sent yet, so trying again is safe for any statement. */
  async #open(claim: Claim): Promise<Connection> {
    const { isPurchase } = claim;
    for (;;) {
      const connection = isPurchase || this.#waitingPurchases === 0 ? await this.#tryToOpen() : undefined;
      if (connection !== undefined) return connection;
      const pauseMs = (isPurchase ? PURCHASE_PAUSE_MS : READ_PAUSE_MS) * (0.5 + Math.random());
      if (pauseMs > timeLeft(claim, this.#now())) throw new Fault('overloaded', 'PostgreSQL has no free connection.');
      this.#waitingPurchases += Number(isPurchase);
      await sleep(pauseMs);
      this.#waitingPurchases -= Number(isPurchase);
    }
  }

  async #tryToOpen(): Promise<Connection | undefined> {
    try {
      return await this.#connections.open();
    } catch (error) {
      if (!isFull(error)) throw faultOf(error);
      this.#crowdedUntil = this.#now() + CROWDED_FOR_MS;
      return undefined;
    }
  }
}

/** Waiting ends a little before the deadline, which would report the wait as a failure of the server. */
function timeLeft({ deadline }: Claim, now: number): number {
  return deadline - now - READ_PAUSE_MS;
}
