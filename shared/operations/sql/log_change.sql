-- The trigger behind watch().
create or replace function breakwater.log_change() returns trigger language plpgsql as $$
declare
  most_bytes constant integer := 48000;
  used_bytes integer := coalesce(nullif(current_setting('breakwater.audit_bytes', true), ''), '0');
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

  change.entry_id := breakwater.write_audit_entry(is_truncated => used_bytes > most_bytes);
  if used_bytes <= most_bytes then
    insert into breakwater.audit_changes (entry_id, path, before, after)
    values (change.entry_id, change.path, change.before, change.after);
  end if;
  return null;
end $$;
