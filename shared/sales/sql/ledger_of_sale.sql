-- Up to `most` rows of {item, cursor}. Its settings make it walk an index and stop: with no statistics on a new
-- sale, PostgreSQL would sort all its rows for every page.
create or replace function breakwater.ledger_of_sale(target text, after bigint, most integer) returns json language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
begin
  return (
    select to_json(array(
      select json_build_object('cursor', seq::text, 'item', json_build_object(
        'id', seq::text, 'itemId', item_id, 'kind', kind, 'stockDelta', stock_delta, 'heldDelta', held_delta,
        'soldDelta', sold_delta, 'reservationId', reservation_id, 'reason', reason, 'createdAt', breakwater.iso_time(created_at)))
      from breakwater.stock_ledger where sale_id = target and seq > after order by seq limit most))
    from breakwater.sales where id = target);
end $$;
