-- Locks the sales in which a shopper has records, and leaves their holds and orders there under `alias`, with no details.
create or replace function breakwater.erase_from_sales(shopper text, alias text, sale_ids text[]) returns void
language plpgsql set plan_cache_mode = force_custom_plan as $$
declare
  locked text[];
begin
  -- Release 0.1 wrote tags of this form. This reads the whole table, so it comes before any sale is locked.
  update breakwater.outbox set tags = array_replace(tags, 'orders:' || shopper, 'orders:' || breakwater.fingerprint(shopper))
  where 'orders:' || shopper = any (tags);

  -- All the rows first: a writer that holds one may be waiting for a group's lock, which lock_sale() takes.
  locked := array(select id from breakwater.sales where id = any (sale_ids) order by id for no key update);
  perform breakwater.lock_sale(id) from unnest(locked) id;

  -- A payment that is still on its way is then refused, and cannot bring the shopper's details back.
  perform breakwater.cancel_reservation(hold) from breakwater.reservations hold
  where shopper_id = shopper and sale_id = any (locked) and state = 'held';
  update breakwater.reservations
  set shopper_id = alias, idempotency_key = id::text, metadata = null, shopper_fingerprint = null, key_fingerprint = null,
    lost = lost or state = 'expired'
  where shopper_id = shopper and sale_id = any (locked);
  update breakwater.orders set shopper_id = alias, customer = null where shopper_id = shopper and sale_id = any (locked);

  -- A refund's reason is free text, which a restock copies into the ledger.
  with cleared as (
    update breakwater.refunds refund set reason = null from breakwater.orders paid
    where paid.shopper_id = alias and refund.order_id = paid.id and reason is not null
    returning paid.sale_id, paid.reservation_id, restock
  )
  update breakwater.stock_ledger movement set reason = null from cleared
  where restock and movement.sale_id = cleared.sale_id and movement.reservation_id = cleared.reservation_id and reason is not null;
end $$;
