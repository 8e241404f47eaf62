-- As snapshot_json(), or null if there is no such sale. Only under a crowd does it take the lock, to renew the lease.
create or replace function breakwater.take_snapshot(target text, refused_from_memory integer, known_version text)
returns json language plpgsql set jit = off as $$
declare
  sale breakwater.sales;
begin
  select * into sale from breakwater.sales where id = target;
  if not found then
    return null;
  elsif refused_from_memory = 0 and sale.lease_until <= clock_timestamp() then
    return breakwater.snapshot_json(sale, false, null, false);
  end if;
  return breakwater.reserve(target, '[]', jsonb_build_object(
    'refusedFromMemory', refused_from_memory, 'wantsSnapshot', 'always', 'knownVersion', known_version)) -> 'taken';
end $$;
