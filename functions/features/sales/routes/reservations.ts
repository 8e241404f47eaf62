import { andThen } from '../../../../shared/runtime/soon.ts';
import { Reservation, ReservationInput } from '../../../../shared/sales/reservation-schema.ts';
import { IdempotencyHeaders, IdParams, KEY_REUSED, pageOf, replayHeaders } from '../../../http/fields.ts';
import { route } from '../../../http/route.ts';
import { applicantOf, INELIGIBLE } from '../eligibility.ts';
import {
  ALREADY_PAID,
  IN_CHECKOUT,
  NO_RESERVATION,
  NO_SALE,
  ReservationPage,
  refuseWith,
  UNKNOWN_ITEM,
  WhoseList,
  whoseList,
} from '../sale-terms.ts';

export const tag = 'Reservations';
const aReservation = { access: 'shopper or server', params: IdParams, replies: { 200: Reservation } } as const;

export const reserve = route(
  {
    method: 'post',
    path: '/v1/sales/{id}/reservations',
    summary: 'Hold units for a shopper',
    description: 'All the lines or none. A repeat with the same key returns the same reservation, as it is now.',
    access: 'shopper',
    params: IdParams,
    headers: IdempotencyHeaders,
    body: ReservationInput,
    replies: { 201: Reservation },
    problems: {
      ...NO_SALE,
      ...KEY_REUSED,
      ...UNKNOWN_ITEM,
      ...INELIGIBLE,
      sold_out: [409, 'Too few units of `itemId` are left unsold.'],
      all_held: [409, 'Other shoppers hold the last units of `itemId`. They may come back.'],
      queue_required: [409, 'Only the queue gives out `itemId`. Enter it.'],
      limit_reached: [409, "This would pass the limit per shopper. `reservations` lists the shopper's live ones."],
      too_many_holds: [409, 'The shopper has walked away from too many holds in this sale.'],
      not_started: [409, 'The sale has not started.'],
      paused: [409, 'The sale is paused.'],
      ended: [409, 'The sale has ended.'],
    },
  },
  async ({ c, services, caller, params, headers, body, json, refuse }) => {
    const decision = await services.sales.reservations.reserve(params.id, {
      shopperId: caller.shopperId,
      key: headers['Idempotency-Key'],
      lines: body.lines,
      metadata: body.metadata,
      applicant: applicantOf({ c, services, caller, body }),
    });
    if (!('reservation' in decision)) return refuseWith(refuse, decision);
    return json(201, decision.reservation, replayHeaders(decision.outcome));
  },
  {
    refuseEarly({ services, caller: { shopperId }, params, headers, body: { lines }, refuse }) {
      const request = { shopperId, key: headers['Idempotency-Key'], lines };
      const refusing = services.sales.reservations.refuse(params.id, request);
      return andThen(refusing, (refusal) => refusal && refuseWith(refuse, refusal));
    },
  },
);

export const list = route(
  {
    method: 'get',
    path: '/v1/reservations',
    summary: "List a shopper's reservations, newest first",
    access: 'shopper or server',
    staff: 'support',
    query: ReservationPage.extend(WhoseList),
    replies: { 200: pageOf(Reservation) },
  },
  ({ services, caller, query }) => services.sales.reservations.ofShopper(whoseList(caller, query), query),
);

export const read = route(
  {
    ...aReservation,
    method: 'get',
    path: '/v1/reservations/{id}',
    summary: 'A reservation',
    staff: 'support',
    problems: NO_RESERVATION,
  },
  ({ services, caller: { shopperId }, params: { id } }) => services.sales.reservations.read({ id, shopperId }),
);

export const extend = route(
  {
    ...aReservation,
    method: 'post',
    path: '/v1/reservations/{id}/extend',
    summary: 'Extend a hold, once',
    description: "Adds the sale's `extensionSeconds`. A repeat adds nothing.",
    problems: {
      ...NO_RESERVATION,
      ...ALREADY_PAID,
      not_held: [409, 'The hold has expired or was cancelled.'],
      not_extendable: [409, 'This sale allows no extension.'],
    },
  },
  async ({ services, caller: { shopperId }, params: { id }, json, refuse }) => {
    const result = await services.sales.reservations.extend({ id, shopperId });
    return result.outcome === 'done' ? json(200, result.reservation) : refuseWith(refuse, result);
  },
);

export const cancel = route(
  {
    ...aReservation,
    method: 'post',
    path: '/v1/reservations/{id}/cancel',
    summary: 'Give a hold up',
    staff: 'support',
    description:
      'Safe to repeat. No payment can confirm it afterwards. After a hand-off it takes the server key alone.',
    problems: { ...NO_RESERVATION, ...ALREADY_PAID, ...IN_CHECKOUT },
  },
  async ({ services, caller: { shopperId, role }, params: { id }, json, refuse }) => {
    const byShop = shopperId === undefined && role !== 'support';
    const result = await services.sales.reservations.cancel({ id, shopperId }, { byShop });
    if (result.outcome === 'done') services.sales.orders.provider?.stopCollecting(id);
    return result.outcome === 'done' ? json(200, result.reservation) : refuseWith(refuse, result);
  },
);
