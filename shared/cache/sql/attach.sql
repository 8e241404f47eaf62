-- From now on every write to the table invalidates the key in `key_column`, the tag "<cache>:<key>", and `tags`.
-- Safe to repeat.
create or replace function breakwater.attach(target regclass, cache text, key_column text default 'id', tags text[] default '{}')
returns void language plpgsql as $$
declare
  event text;
begin
  if not exists (select from pg_attribute where attrelid = target and attname = key_column and attnum > 0) then
    raise undefined_column using message = format('The table %s has no column %L to take keys from.', target, key_column);
  end if;
  if cache !~ '^[A-Za-z0-9_.-]{1,48}$' then
    raise invalid_parameter_value using message = 'A cache''s name is 1 to 48 letters, digits, ".", "_" or "-".';
  end if;
  foreach event in array array['insert', 'update', 'delete', 'truncate'] loop
    execute format(
      'create or replace trigger %I after %s on %s %s execute function breakwater.record_change(%L, %L, %L)',
      format('bw_%s_%s', event, cache), event, target,
      case event
        when 'insert' then 'referencing new table as new_rows'
        when 'update' then 'referencing old table as old_rows new table as new_rows'
        when 'delete' then 'referencing old table as old_rows'
      end,
      cache, key_column, tags);
  end loop;
end $$;
