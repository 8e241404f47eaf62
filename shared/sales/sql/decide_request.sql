-- Decides one request under the sale's lock. `hold` is set if it won, and then the caller moves its units.
create or replace function breakwater.decide_request(
  sale breakwater.sales, moment timestamptz, shelf jsonb, request jsonb,
  out decision jsonb, out hold breakwater.reservations, out is_newcomer boolean
) language plpgsql as $$
declare
  shopper text := request ->> 'shopperId';
  asked jsonb := request -> 'lines';
  refusal text := breakwater.window_refusal(sale, moment);
  past record;
  line jsonb;
  priced jsonb := '[]';
  asked_units integer := 0;
  asked_total numeric := 0;
begin
  select
    min(created_at) as first_hold_at,
    min(id::text) filter (where idempotency_key = request ->> 'key') as repeated,
    coalesce(sum(units) filter (where state in ('held', 'confirmed')), 0) as units,
    count(*) filter (where state in ('cancelled', 'expired')) as abandoned
  into past from breakwater.reservations where shopper_id = shopper and sale_id = sale.id;
  is_newcomer := past.first_hold_at is null;

  if past.repeated is not null then
    select case when breakwater.same_lines(lines, asked)
      then jsonb_build_object('outcome', 'replayed', 'reservation', breakwater.reservation_json(earlier))
      else '{"outcome": "idempotency_key_reused"}' end
    into decision from breakwater.reservations earlier where id = past.repeated::uuid;
    return;
  elsif refusal = 'not_found' then
    decision := '{"outcome": "not_found"}';
    return;
  end if;

  for position in 0 .. jsonb_array_length(asked) - 1 loop
    line := (asked -> position) || (shelf -> (asked -> position ->> 'itemId') -> 'line');
    if line is null then
      decision := jsonb_build_object('outcome', 'unknown_item', 'itemId', asked -> position -> 'itemId');
      return;
    end if;
    priced := priced || line;
    asked_units := asked_units + (line -> 'quantity')::integer;
    asked_total := asked_total + (line -> 'quantity')::numeric * (line -> 'price')::numeric;
  end loop;

  if past.units + asked_units > sale.limit_per_shopper then
    decision := jsonb_build_object('outcome', 'limit_reached', 'limitPerShopper', sale.limit_per_shopper, 'reservations', array(
      select breakwater.reservation_json(live) from breakwater.reservations live
      where shopper_id = shopper and sale_id = sale.id and state not in ('cancelled', 'expired') and units > 0
      order by created_at desc limit 100));
  elsif past.abandoned >= sale.max_abandoned_holds then
    decision := '{"outcome": "too_many_holds"}';
  elsif refusal is not null then
    decision := jsonb_build_object('outcome', refusal);
  else
    decision := breakwater.shortage(shelf, asked, 'available');
  end if;

  -- A shopper whose first hold came during the closure may be missing from a notice, and so is bound by it too.
  if decision is null and sale.closed_until > moment and (is_newcomer or past.first_hold_at > sale.closed_since) then
    decision := case when sale.closed_with is null then breakwater.shortage(shelf, asked, 'cap')
      else jsonb_build_object('outcome', sale.closed_with) end;
  end if;

  if decision is null then
    insert into breakwater.reservations
      (sale_id, shopper_id, idempotency_key, lines, units, total, currency, created_at, expires_at)
    values (sale.id, shopper, request ->> 'key', priced, asked_units, asked_total, sale.currency,
      moment, moment + make_interval(secs => sale.hold_seconds))
    returning * into hold;
  end if;
end $$;
