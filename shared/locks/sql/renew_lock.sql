create or replace function breakwater.renew_lock(lock_name text, caller text, lease text, ttl_ms int)
returns boolean language plpgsql as $$
declare
  moment timestamptz := breakwater.enter_lock(lock_name);
begin
  update breakwater.lock_leases set expires_at = greatest(expires_at, moment + ttl_ms * interval '1 ms')
  where name = lock_name and id = breakwater.lease_digest(caller, lease) and released is null and expires_at > moment;
  return found;
end $$;
