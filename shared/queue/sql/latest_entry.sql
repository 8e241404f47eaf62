-- The number of a shopper's latest entry. The addition keeps the planner from walking the whole queue backwards for it.
create or replace function breakwater.latest_entry(queue integer, shopper text) returns integer language plpgsql stable as $$
begin
  return (select max(number) from breakwater.entries where shopper_id = shopper and queue_id + 0 = queue);
end $$;
