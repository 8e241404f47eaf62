-- The ids that instances check unfamiliar ones against. It notes the time first, so a sale that is created meanwhile
-- either is among them, or its creator sees that time and waits for the copy to expire.
create or replace function breakwater.copy_sale_ids(most integer) returns json language plpgsql as $$
begin
  perform setval('breakwater.sale_ids_copied_at', (extract(epoch from clock_timestamp()) * 1000)::bigint);
  return to_json(array(select id from breakwater.sales limit most));
end $$;
