-- Returns created, updated, too_many_modules or module_too_large.
create or replace function breakwater.save_config(entry breakwater.config, most_modules integer, most_module_bytes integer)
returns text language plpgsql as $$
declare
  is_new boolean;
begin
  -- Writers take turns, or several could pass the same check of room. Readers are not held up.
  lock table breakwater.config in share row exclusive mode;
  if not exists (select from breakwater.config where module = entry.module)
    and (select count(distinct module) from breakwater.config) >= most_modules then
    return 'too_many_modules';
  end if;
  -- An entry takes about 32 bytes more in the cached value.
  if (select sum(octet_length(key) + octet_length(value::text) + 32) from (
    select key, value from breakwater.config where module = entry.module and key <> entry.key
    union all select entry.key, entry.value
  ) entries) > most_module_bytes then
    return 'module_too_large';
  end if;
  insert into breakwater.config select entry.*
  on conflict (module, key) do update set value = entry.value, is_public = entry.is_public
  returning xmax = 0 into is_new;
  return case when is_new then 'created' else 'updated' end;
end $$;
