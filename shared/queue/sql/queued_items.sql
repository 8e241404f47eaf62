-- The items that are kept for the queue, from direct reservations and late payments: those that an entry waits for.
-- Once entries have closed nobody else can queue, so then a basket that the unsold units cannot fill keeps nothing.
create or replace function breakwater.queued_items(sale breakwater.sales) returns text[] language plpgsql stable as $$
declare
  queue integer;
  unsold jsonb;
begin
  if sale.queue is null then
    return '{}';
  end if;
  select id into queue from breakwater.queues where sale_id = sale.id;
  if breakwater.entry_window_refusal(sale, now()) is null then
    return array(select item_id from breakwater.queue_items where queue_id = queue and waiting > 0);
  elsif now() >= sale.ends_at then
    return '{}';
  end if;
  select jsonb_object_agg(id, stock - sold) into unsold from breakwater.sale_items where sale_id = sale.id;
  return array(
    select item_id from breakwater.queue_items where queue_id = queue and waiting > 0 and (unsold -> item_id = '0' or exists (
      select from breakwater.queue_baskets
      where queue_id = queue and waiting > 0 and code = any (item_codes) and breakwater.basket_fits(lines, unsold))));
end $$;
