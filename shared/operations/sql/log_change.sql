-- The trigger behind watch(). A statement of an admin request begins with its entry in a comment: unlike a setting,
-- that needs no second round trip while a sale is locked, and cannot stay behind on a pooled connection.
create or replace function breakwater.log_change() returns trigger language plpgsql as $$
declare
  most_bytes constant integer := 48000;
  used_bytes integer := coalesce(nullif(current_setting('breakwater.audit_bytes', true), ''), '0');
  entry breakwater.audit_log;
  change breakwater.audit_changes;
  old_row jsonb;
  new_row jsonb;
  unlogged text[] := tg_argv[1];
  part text;
begin
  if used_bytes > most_bytes then
    return null;
  end if;
  old_row := breakwater.loggable(to_json(old));
  new_row := breakwater.loggable(to_json(new));
  foreach part in array string_to_array(tg_argv[0], '/') loop
    if starts_with(part, '{') then
      unlogged := unlogged || btrim(part, '{}');
      part := coalesce(new_row, old_row) ->> btrim(part, '{}');
    end if;
    change.path := change.path || part;
  end loop;
  old_row := old_row - unlogged;
  new_row := new_row - unlogged;
  if old_row = new_row then
    return null;
  end if;
  change.before := breakwater.abridged(breakwater.differing(old_row, new_row));
  change.after := breakwater.abridged(breakwater.differing(new_row, old_row));
  used_bytes := used_bytes + octet_length(concat(change.path, change.before, change.after));
  perform set_config('breakwater.audit_bytes', used_bytes::text, true);

  entry := json_populate_record(entry, substr(split_part(current_query(), '*/', 1), length('/*audit '))::json);
  insert into breakwater.audit_log (id, actor, action, target, truncated)
  values (entry.id, entry.actor, entry.action, entry.target, used_bytes > most_bytes)
  on conflict (id) do update set truncated = true where excluded.truncated;
  if used_bytes <= most_bytes then
    insert into breakwater.audit_changes (entry_id, path, before, after) values (entry.id, change.path, change.before, change.after);
  end if;
  return null;
end $$;
