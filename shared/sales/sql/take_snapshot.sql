-- As snapshot_json(), or null if there is no such sale. Only under a crowd does it take the lock, to renew the lease,
-- and not while more holds are due than lock_sale() expires: counting those would keep purchases waiting.
create or replace function breakwater.take_snapshot(target text, refused_from_memory integer)
returns json language plpgsql set jit = off set enable_bitmapscan = off as $$
declare
  sale breakwater.sales;
begin
  select * into sale from breakwater.sales where id = target;
  if not found then
    return null;
  elsif (refused_from_memory = 0 and sale.lease_until <= clock_timestamp()) or exists (
    select from breakwater.reservations
    where state = 'held' and sale_id = target and expires_at <= now() order by expires_at offset 500)
  then
    return breakwater.snapshot_json(sale, false, false);
  end if;
  return breakwater.reserve(target, '[]', jsonb_build_object('refusedFromMemory', refused_from_memory, 'wantsSnapshot', 'always')) -> 'taken';
end $$;
