-- When more holds are due than lock_sale() expires at once, expires those that stand in the way of these requests:
-- their shoppers' own, and some on each item that is short. Says whether there was such a backlog.
create or replace function breakwater.expire_for_requests(target text, requests jsonb) returns boolean
language plpgsql set enable_bitmapscan = off as $$
declare
  short record;
begin
  perform from breakwater.reservations
  where state = 'held' and sale_id = target and expires_at <= now() order by expires_at limit 1;
  if not found then
    return false;
  end if;

  perform breakwater.expire_holds(array(
    select hold.id from jsonb_array_elements(requests) request, lateral (
      select * from breakwater.reservations where shopper_id = request ->> 'shopperId' and sale_id = target offset 0
    ) hold
    where state = 'held' and expires_at <= now()));

  for short in
    select id, least(sum(quantity) - (stock - held - sold), 500) as units
    from jsonb_to_recordset(jsonb_path_query_array(requests, '$[*].lines[*]')) line ("itemId" text, quantity integer)
    join breakwater.sale_items on sale_id = target and id = "itemId"
    where held > 0 group by sale_id, id having sum(quantity) > stock - held - sold
  loop
    perform breakwater.expire_holds(array(
      select id from breakwater.reservations
      where state = 'held' and sale_id = target and expires_at <= now()
        and lines @> jsonb_build_array(jsonb_build_object('itemId', short.id))
      order by expires_at limit short.units));
  end loop;
  return true;
end $$;
