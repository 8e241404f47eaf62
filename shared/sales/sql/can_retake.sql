-- Whether an expired hold's units are still free, and still within its shopper's limit.
create or replace function breakwater.can_retake(hold breakwater.reservations) returns boolean language sql as $$
  select breakwater.can_hold(hold.sale_id, hold.shopper_id, hold.lines)
$$;
