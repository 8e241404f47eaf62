-- Sells a hold's units to the payment that confirm_reservation() has accepted.
create or replace function breakwater.create_order(hold breakwater.reservations, payment jsonb) returns breakwater.orders
language plpgsql as $$
declare
  extra_shipping bigint := coalesce((payment -> 'shipping')::bigint, 0);
  extra_tax bigint := coalesce((payment -> 'tax')::bigint, 0);
  paid breakwater.orders;
begin
  update breakwater.reservations set state = 'confirmed' where id = hold.id;
  perform breakwater.move_units(array[hold], 'sold', case hold.state when 'held' then -1 else 0 end, 1);
  insert into breakwater.orders
    (sale_id, reservation_id, shopper_id, payment_ref, provider, customer, shipping, tax, total, currency, rehearsal)
  select id, hold.id, hold.shopper_id, payment ->> 'paymentRef', payment ->> 'provider', payment -> 'customer',
    extra_shipping, extra_tax, hold.total + extra_shipping + extra_tax, hold.currency, rehearsal
  from breakwater.sales where id = hold.sale_id
  returning * into paid;
  insert into breakwater.order_lines (order_id, item_id, position, product_id, variant_id, title, sku, price, quantity)
  select paid.id, item.id, place, product_id, variant_id, title, sku, (line -> 'price')::bigint, (line -> 'quantity')::integer
  from jsonb_array_elements(hold.lines) with ordinality lines (line, place)
  join breakwater.sale_items item on item.sale_id = hold.sale_id and item.id = line ->> 'itemId';
  perform breakwater.emit_order_event('order.created', paid);
  return paid;
end $$;
