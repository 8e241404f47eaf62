-- Gives a row if a lease must be refused, as `lost` or `held`.
create or replace function breakwater.lock_refusal(lock_name text, caller text, lease text, moment timestamptz)
returns table (outcome text, token bigint, left_ms int) language sql stable as $$
  select 'lost', null::bigint, 0 from breakwater.lock_leases
  where name = lock_name and id = breakwater.lease_digest(caller, lease) and released is not null and expires_at > moment
  union all
  select 'held', null, max(left_ms) from breakwater.live_leases(lock_name, moment) having bool_or(owner <> caller)
  order by 1 desc limit 1
$$;
