-- Locks the name's row until the transaction ends, and then reads the clock: the wait may have outlasted a lease.
create or replace function breakwater.enter_lock(lock_name text) returns timestamptz language plpgsql as $$
begin
  insert into breakwater.locks (name, used_at) values (lock_name, now())
  on conflict (name) do update set used_at = excluded.used_at;
  return clock_timestamp();
end $$;
