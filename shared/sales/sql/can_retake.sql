-- Whether an expired hold's units are still free, and still within its shopper's limit.
-- Runs under the sale's lock: see change_sales().
create or replace function breakwater.can_retake(hold breakwater.reservations) returns boolean language sql stable as $$
  select breakwater.shortage(
      breakwater.shelf_of(hold.sale_id, jsonb_path_query_array(hold.lines, '$[*].itemId')), hold.lines, 'available') is null
    and (select limit_per_shopper from breakwater.sales where id = hold.sale_id) >= hold.units + (
      select coalesce(sum(units), 0) from breakwater.reservations
      where shopper_id = hold.shopper_id and sale_id = hold.sale_id and state not in ('cancelled', 'expired'))
$$;
