-- A trigger for changes whose rows do not belong in the audit log: it records only that they were made.
create or replace function breakwater.log_action() returns trigger language plpgsql as $$
begin
  perform breakwater.write_audit_entry(false);
  return null;
end $$;
