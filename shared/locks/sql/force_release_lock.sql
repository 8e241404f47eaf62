create or replace function breakwater.force_release_lock(lock_name text) returns void language plpgsql as $$
begin
  perform breakwater.enter_lock(lock_name);
  delete from breakwater.lock_leases where name = lock_name and released is null;
end $$;
