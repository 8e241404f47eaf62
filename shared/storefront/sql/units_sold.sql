-- Units ordered less units refunded, by product, over the order feed from `start` (exclusive) to its end.
-- `after` comes back as 0 if the feed has never reached `start`, as after a restore: then the totals are whole.
-- An item that is in no catalogue is left out.
create or replace function breakwater.units_sold(
  start bigint, most_new_events integer, out after bigint, out through bigint, out units json
) language plpgsql as $$
begin
  perform breakwater.place_order_events(most_new_events);
  select last_position into through from breakwater.order_feed;
  after := case when start <= through then start else 0 end;
  with events as (
    select order_id, refund_id from breakwater.order_events where position > after and position <= through
  ), changes as (
    select line.product_id, line.quantity
    from events join breakwater.order_lines line using (order_id) where refund_id is null
    union all
    select line ->> 'productId', -(line ->> 'quantity')::integer
    from events join breakwater.refunds refund on refund.id = refund_id, jsonb_array_elements(refund.lines) line
  )
  select coalesce(json_agg(json_build_array(product_id, change)), '[]') into units
  from (select product_id, sum(quantity) as change from changes where product_id is not null group by product_id) totals where change <> 0;
end $$;
