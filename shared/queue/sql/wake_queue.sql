-- Tells the instance that freed units of a queued sale, or changed its terms, to signal the scheduled function.
create or replace function breakwater.wake_queue() returns trigger language plpgsql as $$
begin
  if tg_table_name = 'sale_items' then
    perform from breakwater.queues where sale_id = new.sale_id;
    if not found then
      return null;
    end if;
  end if;
  raise info 'breakwater: offers are due';
  return null;
end $$;
