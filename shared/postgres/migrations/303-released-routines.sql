-- The first release made these in its migrations. Listing them lets `migrate` drop those that no longer have a file.
insert into breakwater.routines (name, digest)
select unnest('{
  acquire_lock, adjust_stock, announce_orders, apply_change, are_variants, attach, bulletin_json, can_retake,
  cancel_reservation, change_sales, close_to_crowd, confirm_reservation, count_movements, decide_request, delete_sale,
  enter_lock, etag, extend_reservation, fence, force_release_lock, invalidate, is_id, iso_time, items_in, keep_ledger,
  lease_digest, ledger_of_sale, live_leases, lock_refusal, lock_sale, move_units, order_documents, order_id_of,
  order_json, orders_of_sale, orders_of_shopper, pause_sale, place_order_events, prune_locks, read_order_events,
  record_change, record_listing, refund_json, refund_order, release_lock, renew_lock, reservation_json,
  reservations_of_shopper, reserve, sale_json, same_lines, save_config, save_items, save_sale, shelf_of, shortage,
  snowflake, stamp_product, tickets_json, units_sold, unsafe_edit, window_refusal
}'::text[]), ''
on conflict do nothing;
