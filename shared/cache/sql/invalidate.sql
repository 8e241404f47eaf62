-- Records a change. Past 2,000 keys, or with null for keys, it invalidates the whole cache.
-- It runs as its owner, so that a shop's own trigger can call it under any role.
create or replace function breakwater.invalidate(cache text, keys text[], tags text[] default '{}', may_add boolean default true)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  keys := array_remove(keys, null);
  tags := array_remove(coalesce(tags, '{}'), null);
  if cardinality(keys) = 0 and cardinality(tags) = 0 then
    return;
  end if;
  insert into breakwater.outbox (cache, keys, tags, may_add)
  values (cache, case when cardinality(keys) <= 2000 then keys end, tags, may_add);
end $$;
