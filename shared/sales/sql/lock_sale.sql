-- Locks a sale and expires its due holds, so nothing waits for the scheduled function. The caller's later
-- statements see all that was committed before the lock; one plain statement would read from before it.
-- It is planned anew each time, since a drop can grow the table a thousandfold before it is next analysed.
create or replace function breakwater.lock_sale(target text) returns breakwater.sales
language plpgsql set plan_cache_mode = force_custom_plan as $$
declare
  sale breakwater.sales;
  locked_at timestamptz;
  due breakwater.reservations[];
begin
  select * into sale from breakwater.sales where id = target for no key update;
  locked_at := clock_timestamp();
  with expired as (
    update breakwater.reservations hold set state = 'expired'
    where state = 'held' and sale_id = target and expires_at <= locked_at
    returning hold
  )
  select array_agg(hold) into due from expired;
  perform breakwater.move_units(due, 'expired', -1, 0);
  return sale;
end $$;
