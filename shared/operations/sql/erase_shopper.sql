-- Removes a shopper's id and data. Their holds, orders and events stay, under an alias that leads back to nobody.
create or replace function breakwater.erase_shopper(shopper text) returns void
language plpgsql set plan_cache_mode = force_custom_plan as $$
declare
  alias text := 'erased-' || gen_random_uuid();
  their_sales text[];
begin
  -- Erasures take turns, since each locks several sales.
  perform pg_advisory_xact_lock(hashtextextended('breakwater.erasure', 0));

  -- Release 0.1 wrote tags of this form. This reads the whole table, so it comes before any sale is locked.
  update breakwater.outbox set tags = array_replace(tags, 'orders:' || shopper, 'orders:' || breakwater.fingerprint(shopper))
  where 'orders:' || shopper = any (tags);

  -- All the rows first: a writer that holds one may be waiting for a group's lock, which lock_sale() takes.
  their_sales := array(
    select id from breakwater.sales where id = any (array(
      select sale_id from breakwater.reservations where shopper_id = shopper
      union select sale_id from breakwater.entries join breakwater.queues queue on queue.id = queue_id where shopper_id = shopper))
    order by id for no key update);
  perform breakwater.lock_sale(id) from unnest(their_sales) id;
  perform breakwater.erase_from_queues(shopper, alias);
  perform breakwater.erase_from_sales(shopper, alias, their_sales);

  update breakwater.webhook_messages set shopper_id = null, data = breakwater.without_shopper(data::jsonb, alias)
  where shopper_id = shopper;
  if starts_with(current_query(), '/*audit ') then
    perform breakwater.write_audit_entry(false);
  end if;
end $$;
