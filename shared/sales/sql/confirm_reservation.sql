-- A payment gets one answer, however often and however late it is reported.
-- Runs under the sale's lock: see change_sales().
create or replace function breakwater.confirm_reservation(hold breakwater.reservations, payment text) returns json
language plpgsql as $$
declare
  paid breakwater.orders;
begin
  if hold.state = 'confirmed' then
    select * into paid from breakwater.orders where reservation_id = hold.id;
    return case when paid.payment_ref = payment
      then json_build_object('outcome', 'replayed', 'order', breakwater.order_json(paid.id))
      else json_build_object('outcome', 'already_paid', 'orderId', paid.id) end;
  elsif hold.state = 'cancelled' or hold.lost then
    return '{"outcome": "hold_lost"}';
  elsif hold.state = 'expired' and not breakwater.can_retake(hold) then
    -- The shop will void this payment, so units that come back later must not turn a repeat into an order.
    update breakwater.reservations set lost = true where id = hold.id;
    return '{"outcome": "hold_lost"}';
  end if;

  update breakwater.reservations set state = 'confirmed' where id = hold.id;
  perform breakwater.move_units(array[hold], 'sold', case hold.state when 'held' then -1 else 0 end, 1);
  insert into breakwater.orders (sale_id, reservation_id, shopper_id, payment_ref, total, currency, rehearsal)
  select id, hold.id, hold.shopper_id, payment, hold.total, hold.currency, rehearsal
  from breakwater.sales where id = hold.sale_id
  returning * into paid;
  insert into breakwater.order_lines (order_id, item_id, position, product_id, variant_id, title, sku, price, quantity)
  select paid.id, item.id, place, product_id, variant_id, title, sku, (line -> 'price')::bigint, (line -> 'quantity')::integer
  from jsonb_array_elements(hold.lines) with ordinality lines (line, place)
  join breakwater.sale_items item on item.sale_id = hold.sale_id and item.id = line ->> 'itemId';
  return json_build_object('outcome', 'confirmed', 'order', breakwater.order_json(paid.id));
end $$;
