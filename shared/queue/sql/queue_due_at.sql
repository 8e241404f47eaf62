-- When a queue next has work, unless a shopper or an operator brings it sooner. Null if never.
create or replace function breakwater.queue_due_at(sale breakwater.sales, queue breakwater.queues) returns timestamptz
language plpgsql stable as $$
declare
  units jsonb;
begin
  if queue.seed is null then
    return case when queue.sealed then now() else sale.starts_at end;
  elsif queue.marked_through < queue.missed_through then
    return now();
  elsif not exists (select from breakwater.queue_items where queue_id = queue.id and waiting > 0) then
    return null;
  elsif sale.paused then
    return sale.ends_at;
  elsif sale.starts_at > now() then
    return sale.starts_at;
  end if;

  units := breakwater.free_units(sale.id);
  if exists (select from breakwater.queue_items where queue_id = queue.id and waiting > 0 and units -> item_id > '0') and exists (
    select from breakwater.queue_baskets where queue_id = queue.id and next_rank is not null and breakwater.basket_fits(lines, units))
  then
    return now();
  end if;
  return least(sale.ends_at, (select min(expires_at) from breakwater.reservations where state = 'held' and sale_id = sale.id));
end $$;
