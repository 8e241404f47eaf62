-- Counts units as refunded, and restocks them if asked. Gives their lines at the order's prices.
create or replace function breakwater.refund_lines(paid breakwater.orders, asked jsonb, restocks boolean, why text)
returns jsonb language plpgsql as $$
declare
  priced jsonb;
begin
  with returned as (
    update breakwater.order_lines bought
    set refunded = refunded + line.quantity, restocked = restocked + case when restocks then line.quantity else 0 end
    from jsonb_to_recordset(asked) line ("itemId" text, quantity integer)
    where order_id = paid.id and item_id = "itemId"
    returning item_id, position, product_id, variant_id, price, line.quantity
  )
  select jsonb_agg(jsonb_build_object(
    'itemId', item_id, 'productId', product_id, 'variantId', variant_id, 'quantity', quantity, 'price', price) order by position)
  into priced from returned;

  if restocks and priced is not null then
    with moved as (
      insert into breakwater.stock_ledger (sale_id, item_id, kind, sold_delta, reservation_id, reason)
      select paid.sale_id, "itemId", 'restocked', -quantity, paid.reservation_id, why
      from jsonb_to_recordset(asked) line ("itemId" text, quantity integer)
      returning sold_delta
    )
    update breakwater.reservations set units = units + (select sum(sold_delta) from moved) where id = paid.reservation_id;
  end if;
  return coalesce(priced, '[]');
end $$;
