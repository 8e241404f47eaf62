create or replace function breakwater.read_order_events(after bigint, most integer) returns json language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
begin
  if exists (select from breakwater.order_events where position is null) then
    perform breakwater.place_order_events(greatest(most, 1000));
  end if;
  return to_json(array(
    select json_build_object(
      'id', position::text,
      'type', case when refund_id is null then 'order.created' else 'order.refunded' end,
      'createdAt', breakwater.iso_time(created_at),
      'order', (select document from breakwater.order_documents where id = event.order_id),
      'refund', case when refund_id is not null then (
        select breakwater.refund_json(refund, currency)
        from breakwater.refunds refund join breakwater.orders paid on paid.id = refund.order_id where refund.id = refund_id) end)
    from breakwater.order_events event where position > after order by position limit most));
end $$;
