import { kindOf } from '../../../../shared/queue/challenges.ts';
import { Challenge, Entry, EntryInput, EntryRecord } from '../../../../shared/queue/entry-schema.ts';
import { entriesOfShopper } from '../../../../shared/queue/reports.ts';
import { hasKey } from '../../../http/callers.ts';
import { IdParams, pageOf } from '../../../http/fields.ts';
import { route } from '../../../http/route.ts';
import { applicantOf, INELIGIBLE } from '../../sales/eligibility.ts';
import {
  ALREADY_PAID,
  IN_CHECKOUT,
  ReservationPage,
  refuseWith,
  UNKNOWN_ITEM,
  WhoseList,
  whoseList,
} from '../../sales/sale-terms.ts';
import { NO_QUEUE } from './queue.ts';

export const tag = 'Queue';
const inASale = { access: 'shopper', params: IdParams } as const;

const UNFILLABLE = {
  ...UNKNOWN_ITEM,
  limit_reached: [409, 'These lines would pass `limitPerShopper`.'],
  too_many_holds: [409, 'The shopper has walked away from too many holds in this sale.'],
} as const;

export const enter = route(
  {
    ...inASale,
    method: 'post',
    path: '/v1/sales/{id}/entries',
    summary: "Enter a sale's queue",
    description: 'A shopper has one entry: a repeat gets it back with 200. After `lapsed` or `left` they start again.',
    body: EntryInput,
    replies: { 201: Entry, 200: Entry },
    problems: {
      ...NO_QUEUE,
      ...UNFILLABLE,
      ...INELIGIBLE,
      challenge_required: [403, 'Solve the kind of `challenge` that the sale asks for, and send the solution.'],
      challenge_failed: [403, 'The solution is wrong, too old, or for another shopper or sale.'],
      entries_not_open: [409, 'The queue takes entries from `opensAt`.'],
      entries_closed: [409, 'The queue takes no more entries.'],
      ended: [409, 'The sale has ended.'],
      already_entered: [409, 'The shopper has an entry with other `lines`. Change it, or leave first.'],
      too_many_entries: [409, 'The shopper has entered 100 times, or the draw has 5,000,000 entries.'],
    },
  },
  async (call) => {
    const { services, caller, params, body, json, refuse } = call;
    const result = await services.queue.entries.enter(params.id, {
      shopperId: caller.shopperId,
      lines: body.lines,
      metadata: body.metadata,
      // A wrong solution has been refused already.
      passed: hasKey(caller) ? 'key' : kindOf(body.challenge),
      applicant: applicantOf(call),
    });
    if (!('entry' in result)) return refuseWith(refuse, result);
    return json(result.outcome === 'entered' ? 201 : 200, result.entry);
  },
  {
    refuseEarly({ services, caller, params, body, refuse }) {
      if (hasKey(caller)) return undefined;
      if (body.challenge === undefined) {
        const challenge = services.sales.public.peek(params.id)?.sale.queue?.challenge ?? 'none';
        return challenge === 'none' ? undefined : refuse('challenge_required', undefined, { challenge });
      }
      const verifying = services.queue.challenges.verify(body.challenge, params.id, caller.shopperId);
      return verifying.then((isSolved) => (isSolved ? undefined : refuse('challenge_failed')));
    },
  },
);

export const challenge = route(
  {
    ...inASale,
    method: 'post',
    path: '/v1/sales/{id}/challenges',
    summary: 'Get the challenge to solve before entering',
    description: 'It is good for this shopper and this sale only. A proof of work lasts ten minutes.',
    replies: { 200: Challenge },
    problems: NO_QUEUE,
  },
  async ({ services, caller, params }) => {
    const queue = (await services.sales.public.record(params.id))?.sale.queue;
    return queue && services.queue.challenges.issue(queue.challenge, params.id, caller.shopperId);
  },
);

export const current = route(
  {
    ...inASale,
    method: 'get',
    path: '/v1/sales/{id}/entries/current',
    summary: "The shopper's entry, with its offer",
    description: 'It reads the database. While waiting, poll the queue with the ticket instead.',
    replies: { 200: Entry },
    problems: { not_found: [404, 'The shopper has no entry in this sale.'] },
  },
  ({ services, caller, params }) => services.queue.entries.current(params.id, caller.shopperId),
);

export const change = route(
  {
    ...inASale,
    method: 'patch',
    path: '/v1/sales/{id}/entries/current',
    summary: "Change the entry's lines, before the draw",
    description: 'The entry keeps its id and its odds, and gets a new `ticket`. Safe to repeat.',
    body: EntryInput.pick({ lines: true }),
    replies: { 200: Entry },
    problems: {
      ...UNFILLABLE,
      not_found: [404, 'The shopper has no live entry in this sale.'],
      already_drawn: [409, 'The sale has started, so the lines are fixed.'],
    },
  },
  async ({ services, caller, params, body, json, refuse }) => {
    const result = await services.queue.entries.change(params.id, caller.shopperId, body.lines);
    return 'outcome' in result ? refuseWith(refuse, result) : json(200, result);
  },
);

export const leave = route(
  {
    ...inASale,
    method: 'delete',
    path: '/v1/sales/{id}/entries/current',
    summary: 'Give up the place, or the offer',
    description: 'Safe to repeat.',
    replies: { 204: null },
    problems: { ...ALREADY_PAID, ...IN_CHECKOUT },
  },
  async ({ services, caller, params, send, refuse }) => {
    const result = await services.queue.entries.leave(params.id, caller.shopperId);
    return result.outcome === 'done' ? send(204, null) : refuseWith(refuse, result);
  },
);

export const list = route(
  {
    method: 'get',
    path: '/v1/entries',
    summary: "List a shopper's entries in all sales, newest first",
    access: 'shopper or server',
    staff: 'support',
    query: ReservationPage.extend(WhoseList),
    replies: { 200: pageOf(EntryRecord) },
  },
  ({ services, caller, query }) => entriesOfShopper(services.database, whoseList(caller, query), query),
);
