create or replace function breakwater.live_leases(lock_name text, moment timestamptz)
returns table (owner text, lease_id text, token bigint, left_ms int) language sql stable as $$
  select owner, lease_id, token, floor(extract(epoch from expires_at - moment) * 1000)::int
  from breakwater.lock_leases join breakwater.locks using (name)
  where name = lock_name and released is null and expires_at > moment
$$;
