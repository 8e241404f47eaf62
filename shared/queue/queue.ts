import type { Signer } from '../runtime/signer.ts';
import type { Sales } from '../sales/sales.ts';
import { JobSignal } from '../schedule/job-signal.ts';
import type { Stores } from '../stores.ts';
import { Challenges } from './challenges.ts';
import { Entries } from './entries.ts';
import { Offers } from './offers.ts';
import { PublicDraws } from './public-draws.ts';
import { Tickets } from './tickets.ts';

/** The waiting room, the raffle and the waitlist. */
export interface Queue {
  entries: Entries;
  tickets: Tickets;
  challenges: Challenges;
  offers: Offers;
  draws: PublicDraws;
  signal: JobSignal;
}

export function createQueue(stores: Stores, sales: Sales, signer: Signer): Queue {
  const signal = new JobSignal(stores, 'makeOffers');
  const tickets = new Tickets(signer);
  const offers = new Offers(stores, sales, signal);
  return {
    entries: new Entries(stores, { tickets, sales, offers, signal }),
    tickets,
    challenges: new Challenges(stores.runtime, signer),
    offers,
    draws: new PublicDraws(stores),
    signal,
  };
}
