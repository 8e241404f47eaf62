-- The offers in the order in which they were made, with no shopper. The rows and the settings are as in draw_json().
create or replace function breakwater.offers_of_sale(target text, after integer, most integer) returns json language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
begin
  return (
    select json_build_object('hasMore', after + most < offers, 'rows', array(
      select json_build_object('cursor', (settled_after + 1)::text, 'item', json_build_object(
        'entryId', id, 'lines', (select lines from breakwater.queue_baskets where id = basket_id)))
      from breakwater.entries where queue_id = queue.id and state = 'offered' and settled_after >= after
      order by settled_after limit most))
    from breakwater.queues queue where sale_id = target);
end $$;
