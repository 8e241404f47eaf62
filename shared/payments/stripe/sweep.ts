import type Stripe from 'stripe';
import { accepted, ask } from './client.ts';
import type { Link } from './link.ts';
import type { PaymentObject } from './records.ts';
import { doubt } from './repayments.ts';

interface Sweep {
  list: 'refunds' | 'disputes';
  since: number;
  after: string | null;
}

// Passes overlap, since Stripe's clock is not ours, and an object can be listed a while after it was made.
const SWEEPS = `
  select list, floor(extract(epoch from since - interval '10 minutes'))::float as since, after_id as after
  from breakwater.stripe_sweeps order by list desc`;
const GO_ON = 'update breakwater.stripe_sweeps set after_id = $2 where list = $1';
const END =
  'update breakwater.stripe_sweeps set since = next_since, next_since = now(), after_id = null where list = $1';

/**
 * Searches the account's new refunds and disputes for any that no event told of, and has their payments checked.
 * False if it has left pages for the next run.
 */
export async function sweep(link: Link, deadline: number): Promise<boolean> {
  const { database, runtime, stripe } = link;
  async function pass({ list, since, after }: Sweep): Promise<boolean> {
    const params = { created: { gte: since }, starting_after: after ?? undefined, limit: 100 };
    const reply = await ask<Stripe.ApiList<PaymentObject>>(() => stripe[list].list(params));
    // The place may be one in an account that the shop has since left.
    if ('refused' in reply) await database.query(GO_ON, [list, null]);
    const { data, has_more } = accepted(reply);
    if (data.length > 0) await doubt(link, data);
    const last = data.at(-1)?.id ?? null;
    await (has_more ? database.query(GO_ON, [list, last]) : database.query(END, [list]));
    return !has_more || (runtime.now() < deadline && pass({ list, since, after: last }));
  }

  let isDone = true;
  for (const one of await database.query<Sweep>(SWEEPS)) isDone = (await pass(one)) && isDone;
  return isDone;
}
