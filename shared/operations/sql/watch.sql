-- From now on, what an admin request does to one of our tables goes into the audit log, in the same transaction.
-- `path` names a row, with its key columns in braces. With `only_if`, only the updates that meet it are logged.
create or replace function breakwater.watch(table_name text, path text, ignored text[] default '{}', only_if text default null)
returns void language plpgsql as $$
begin
  execute format(
    $sql$create or replace trigger log_change after %s on breakwater.%I for each row
      when (starts_with(coalesce(nullif(current_setting('breakwater.audit', true), ''), current_query()), '/*audit ') and %s)
      execute function breakwater.log_change(%L, %L)$sql$,
    case when only_if is null then 'insert or update or delete' else 'update' end,
    table_name, coalesce(only_if, 'true'), path, ignored);
end $$;
