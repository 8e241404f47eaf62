-- Takes the results of a batch. Its new orders and refunds go into the feed, and share one row of the outbox.
create or replace function breakwater.announce_orders(results json[]) returns void language plpgsql as $$
declare
  tags text[];
begin
  with news as (
    select paid.id, shopper_id, (result -> 'refund' ->> 'id')::uuid as refund_id, place
    from unnest(results::jsonb[]) with ordinality results (result, place), lateral (
      select * from breakwater.orders
      where id = coalesce(result -> 'order' ->> 'id', result -> 'refund' ->> 'orderId')::uuid and not rehearsal limit 1
    ) paid
    where result ->> 'outcome' in ('confirmed', 'refunded')
  ), announced as (
    insert into breakwater.order_events (order_id, refund_id) select id, refund_id from news order by place
  )
  select array_agg('orders:' || breakwater.fingerprint(shopper_id)) into tags from news;
  perform breakwater.invalidate(null, '{}', tags);
end $$;
