create or replace function breakwater.release_lock(lock_name text, caller text, lease text, remember_ms int)
returns boolean language plpgsql as $$
declare
  moment timestamptz := breakwater.enter_lock(lock_name);
  answer boolean;
begin
  insert into breakwater.lock_leases as known (name, id, owner, lease_id, released, expires_at)
  values (lock_name, breakwater.lease_digest(caller, lease), caller, lease, false, moment + remember_ms * interval '1 ms')
  on conflict (name, id) do update
  set released = known.expires_at > moment and known.released is not false, expires_at = excluded.expires_at
  returning released into answer;
  return answer;
end $$;
