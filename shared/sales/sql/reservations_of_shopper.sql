-- Up to `most` rows of {item, cursor}. Its settings make it walk an index and stop: with no statistics on a new
-- sale, PostgreSQL would sort all its rows for every page.
create or replace function breakwater.reservations_of_shopper(shopper text, before uuid, most integer) returns json language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
begin
  return to_json(array(
    select json_build_object('cursor', id, 'item', breakwater.reservation_json(hold)) from breakwater.reservations hold
    where shopper_id = shopper and not (select rehearsal from breakwater.sales where id = sale_id)
      and (before is null or (created_at, id) < (select created_at, id from breakwater.reservations where id = before))
    order by created_at desc, id desc limit most));
end $$;
