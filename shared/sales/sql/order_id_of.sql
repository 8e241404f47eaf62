-- Apart from reservation_json(), which without a subquery is a plain expression and so much quicker.
create or replace function breakwater.order_id_of(reservation uuid) returns uuid language sql stable as $$
  select (select id from breakwater.orders where reservation_id = reservation)
$$;
