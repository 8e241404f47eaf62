-- Every hold that a sale has had. The test of `total` is always true, and is what lets a query use that index.
create or replace function breakwater.holds_of(target text) returns setof breakwater.reservations language sql stable as $$
  select * from breakwater.reservations where sale_id = target and total >= 0
$$;
