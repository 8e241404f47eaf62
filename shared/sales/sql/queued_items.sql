-- The ids of the items that are kept for the sale's queue.
create or replace function breakwater.queued_items(sale breakwater.sales) returns text[] language plpgsql stable as $$
begin
  return '{}';
end $$;
