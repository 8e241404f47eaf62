-- Locks a sale and expires up to 500 due holds, so nothing waits for the scheduled function. The caller's later
-- statements see all that was committed before the lock; one plain statement would read from before it.
-- Null if there is no such sale, or if it is locked and the caller would not wait.
-- It is planned anew each time, since a drop can grow the table a thousandfold before it is next analysed.
create or replace function breakwater.lock_sale(target text, waits boolean default true) returns breakwater.sales
language plpgsql set plan_cache_mode = force_custom_plan set enable_bitmapscan = off as $$
declare
  sale breakwater.sales;
  group_lock bigint;
  locked_at timestamptz;
  due uuid[];
begin
  if waits then
    select * into sale from breakwater.sales where id = target for no key update;
  else
    select * into sale from breakwater.sales where id = target for no key update skip locked;
  end if;
  if not found then
    return null;
  end if;

  -- Sales that share a limit take turns, since each counts the others' holds.
  group_lock := hashtextextended('breakwater.limit_group:' || sale.limit_group, 0);
  if group_lock is not null and waits then
    perform pg_advisory_xact_lock(group_lock);
  elsif not pg_try_advisory_xact_lock(group_lock) then
    return null;
  end if;

  locked_at := clock_timestamp();
  due := array(
    select id from breakwater.reservations
    where state = 'held' and sale_id = target and expires_at <= locked_at order by expires_at limit 500);
  if due <> '{}' then
    perform breakwater.expire_holds(due);
  end if;
  return sale;
end $$;
