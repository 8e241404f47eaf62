-- Up to `most` rows of {item, cursor}. Its settings make it walk an index and stop: with no statistics on a new
-- sale, PostgreSQL would sort all its rows for every page.
create or replace function breakwater.orders_of_shopper(shopper text, before bigint, most integer) returns json language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
begin
  return to_json(array(
    select json_build_object('cursor', seq::text, 'item', document) from breakwater.order_documents
    where shopper_id = shopper and not rehearsal and seq < coalesce(before, 9223372036854775807) order by seq desc limit most));
end $$;
