create or replace function breakwater.delete_entries() returns trigger language plpgsql as $$
begin
  delete from breakwater.entries where queue_id = old.id;
  return null;
end $$;
