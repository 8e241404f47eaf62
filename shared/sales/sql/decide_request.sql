-- Answers one request with a replay or a refusal, or gives null if only the stock can still stop it.
-- `refusal` is why the sale takes no holds now, if it does not.
create or replace function breakwater.decide_request(sale breakwater.sales, refusal text, items jsonb, request jsonb)
returns jsonb language plpgsql as $$
declare
  shopper text := request ->> 'shopperId';
  asked jsonb := request -> 'lines';
  past record;
  units_after bigint;
begin
  select
    min(id::text) filter (where idempotency_key = request ->> 'key') as repeated,
    coalesce(sum(units) filter (where state in ('held', 'confirmed')), 0) as units,
    count(*) filter (where state in ('cancelled', 'expired')) as abandoned
  into past from breakwater.reservations where shopper_id = shopper and sale_id = sale.id;

  if past.repeated is not null then
    return (
      select case when breakwater.same_lines(lines, asked) and metadata is not distinct from nullif(request -> 'metadata', 'null')
        then jsonb_build_object('outcome', 'replayed', 'reservation', breakwater.reservation_json(earlier))
        else '{"outcome": "idempotency_key_reused"}' end
      from breakwater.reservations earlier where id = past.repeated::uuid);
  elsif refusal = 'not_found' then
    return '{"outcome": "not_found"}';
  end if;

  units_after := case when sale.limit_group is null then past.units else breakwater.shopper_units(sale, shopper) end;
  for position in 0 .. jsonb_array_length(asked) - 1 loop
    if items -> (asked -> position ->> 'itemId') is null then
      return jsonb_build_object('outcome', 'unknown_item', 'itemId', asked -> position -> 'itemId');
    end if;
    units_after := units_after + (asked -> position -> 'quantity')::integer;
  end loop;

  if units_after > sale.limit_per_shopper then
    return jsonb_build_object('outcome', 'limit_reached', 'limitPerShopper', sale.limit_per_shopper, 'reservations', array(
      select breakwater.reservation_json(live) from breakwater.counted_holds(sale, shopper) live
      order by created_at desc limit 100));
  elsif past.abandoned >= sale.max_abandoned_holds then
    return '{"outcome": "too_many_holds"}';
  end if;
  return case when refusal is not null then jsonb_build_object('outcome', refusal) end;
end $$;
