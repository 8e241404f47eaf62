-- Why this shopper could not be given these lines whatever the stock, or null. Asked on entering, and again in turn.
-- `items`, if given, has a key for each item of the sale.
-- An entry does not take the sale's lock, so it goes by a hold's time and not by its row.
create or replace function breakwater.basket_refusal(sale breakwater.sales, shopper text, lines jsonb, items jsonb default null)
returns jsonb language plpgsql stable as $$
declare
  units bigint := 0;
  live breakwater.reservations[] := '{}';
  abandoned integer := 0;
begin
  for position in 0 .. jsonb_array_length(lines) - 1 loop
    if not items ? (lines -> position ->> 'itemId') then
      return jsonb_build_object('outcome', 'unknown_item', 'itemId', lines -> position -> 'itemId');
    end if;
    units := units + (lines -> position -> 'quantity')::integer;
  end loop;
  -- Most of a crowd have never had a hold.
  if exists (select from breakwater.reservations where shopper_id = shopper) then
    live := array(select hold from breakwater.counted_holds(sale, shopper) hold where state = 'confirmed' or expires_at > now());
    units := units + (select coalesce(sum(hold.units), 0) from unnest(live) hold);
    select count(*) into abandoned from breakwater.reservations
    where shopper_id = shopper and sale_id = sale.id and state <> 'confirmed' and (state <> 'held' or expires_at <= now());
  end if;

  if units > sale.limit_per_shopper then
    return jsonb_build_object('outcome', 'limit_reached', 'limitPerShopper', sale.limit_per_shopper, 'reservations', array(
      select breakwater.reservation_json(hold) from unnest(live) hold order by created_at desc limit 100));
  end if;
  return case when abandoned >= sale.max_abandoned_holds then '{"outcome": "too_many_holds"}'::jsonb end;
end $$;
