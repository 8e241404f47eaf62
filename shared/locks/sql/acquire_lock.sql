create or replace function breakwater.acquire_lock(lock_name text, caller text, lease text, ttl_ms int, max_leases int)
returns table (outcome text, token bigint, left_ms int) language plpgsql as $$
#variable_conflict use_column
declare
  moment timestamptz;
  lease_count int;
begin
  -- Most polls of a waiter end here, with no row lock and nothing to commit.
  return query select * from breakwater.lock_refusal(lock_name, caller, lease, clock_timestamp());
  if found then return; end if;

  moment := breakwater.enter_lock(lock_name);
  return query select * from breakwater.lock_refusal(lock_name, caller, lease, moment);
  if found then return; end if;
  return query select 'acquired', token, left_ms from breakwater.live_leases(lock_name, moment) where lease_id = lease;
  if found then return; end if;

  select count(*) into lease_count from breakwater.live_leases(lock_name, moment);
  if lease_count >= max_leases then
    return query select 'full', null::bigint, max(left_ms) from breakwater.live_leases(lock_name, moment);
    return;
  elsif lease_count = 0 then
    -- Deleted, so that a clock that steps back revives none of them.
    delete from breakwater.lock_leases where name = lock_name and released is null;
    update breakwater.locks set token = greatest(token + 1, (extract(epoch from moment) * 1000000)::bigint)
    where name = lock_name;
  end if;
  insert into breakwater.lock_leases (name, id, owner, lease_id, expires_at)
  values (lock_name, breakwater.lease_digest(caller, lease), caller, lease, moment + ttl_ms * interval '1 ms')
  on conflict (name, id) do update set released = null, expires_at = excluded.expires_at;
  return query select 'acquired', token, ttl_ms from breakwater.locks where name = lock_name;
end $$;
