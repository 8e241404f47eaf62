-- Skips rows that are in use, so it waits for nobody. Tokens come from the clock, so they rise without their row.
create or replace function breakwater.prune_locks(max_rows int) returns int language sql as $$
  with leases as (
    delete from breakwater.lock_leases where (name, id) in (
      select name, id from breakwater.lock_leases where expires_at < now() limit max_rows for update skip locked)
    returning 1
  ), names as (
    delete from breakwater.locks where name in (
      select name from breakwater.locks idle
      where used_at < now() - interval '1 minute' and not exists (select from breakwater.lock_leases where name = idle.name)
      limit max_rows for update skip locked)
    returning 1
  ), fences as (
    delete from breakwater.fences where resource in (
      select resource from breakwater.fences where used_at < now() - interval '30 days' limit max_rows for update skip locked)
    returning 1
  )
  select ((select count(*) from leases) + (select count(*) from names) + (select count(*) from fences))::int
$$;
