-- A statement of an admin request begins with its entry in a comment. Unlike a setting, that needs no second round trip
-- while a sale is locked, and cannot stay behind on a pooled connection. A batch of several callers' changes puts
-- each one's comment, or 'none', in the setting breakwater.audit, which then counts instead. Returns the entry's id.
create or replace function breakwater.write_audit_entry(is_truncated boolean) returns uuid language plpgsql as $$
declare
  marked text := coalesce(nullif(current_setting('breakwater.audit', true), ''), current_query());
  entry breakwater.audit_log;
begin
  entry := json_populate_record(entry, substr(split_part(marked, '*/', 1), length('/*audit '))::json);
  insert into breakwater.audit_log (id, actor, action, target, truncated)
  values (entry.id, entry.actor, entry.action, entry.target, is_truncated)
  on conflict (id) do update set truncated = true where excluded.truncated;
  return entry.id;
end $$;
