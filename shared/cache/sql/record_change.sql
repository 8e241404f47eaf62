-- The trigger behind attach(). It runs once per statement, so a bulk write costs one outbox row.
-- It runs as its owner, so that whoever may write to the table needs no rights in this schema.
create or replace function breakwater.record_change() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  new_keys text := format('select %I::text from new_rows', tg_argv[1]);
  old_keys text := format('select %I::text from old_rows', tg_argv[1]);
  keys text[];
  may_add boolean := tg_op = 'INSERT';
begin
  if tg_op <> 'TRUNCATE' then
    execute format('select array(select distinct * from (%s) changed limit 2001)', case tg_op
      when 'INSERT' then new_keys
      when 'DELETE' then old_keys
      else new_keys || ' union all ' || old_keys
    end) into keys;
    if cardinality(keys) = 0 then
      return null;
    end if;
  end if;
  if tg_op = 'UPDATE' then
    execute format('select exists (%s except %s)', new_keys, old_keys) into may_add;
  end if;
  perform breakwater.invalidate(tg_argv[0], keys, tg_argv[2]::text[], may_add);
  return null;
end $$;
