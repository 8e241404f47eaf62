-- A shopper gets only their own, and cannot tell a hidden sale from none.
-- Up to `most` rows of {item, cursor}. Its settings make it walk an index and stop: with no statistics on a new
-- sale, PostgreSQL would sort all its rows for every page.
create or replace function breakwater.orders_of_sale(target text, shopper text, after bigint, most integer) returns json
language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
begin
  if not exists (select from breakwater.sales where id = target and (shopper is null or visible_at is null or visible_at <= now())) then
    return null;
  elsif shopper is null then
    return to_json(array(
      select json_build_object('cursor', seq::text, 'item', document) from breakwater.order_documents
      where sale_id = target and seq > after order by seq limit most));
  end if;
  -- The concatenation keeps the planner from searching the whole sale for them.
  return to_json(array(
    select json_build_object('cursor', seq::text, 'item', document) from breakwater.order_documents
    where shopper_id = shopper and sale_id || '' = target and seq > after order by seq limit most));
end $$;
