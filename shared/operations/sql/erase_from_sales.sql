-- Runs under the locks of `locked`: see erase_shopper().
create or replace function breakwater.erase_from_sales(shopper text, alias text, locked text[]) returns void
language plpgsql set plan_cache_mode = force_custom_plan as $$
begin
  -- A payment that is still on its way is then refused, and cannot bring the shopper's details back.
  perform breakwater.cancel_reservation(hold) from breakwater.reservations hold
  where shopper_id = shopper and sale_id = any (locked) and state = 'held';
  update breakwater.reservations
  set shopper_id = alias, idempotency_key = id::text, metadata = null, shopper_fingerprint = null, key_fingerprint = null,
    lost = lost or state = 'expired'
  where shopper_id = shopper and sale_id = any (locked);
  update breakwater.checkouts set options = '{}'
  where reservation_id in (select id from breakwater.reservations where shopper_id = alias);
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
