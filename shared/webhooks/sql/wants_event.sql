-- For a caller whose event is costly to build.
create or replace function breakwater.wants_event(type text) returns boolean language plpgsql stable as $$
begin
  return exists (select from breakwater.webhooks where events is null or type = any (events));
end $$;
