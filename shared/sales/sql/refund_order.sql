-- Runs under the sale's lock: see change_sales().
create or replace function breakwater.refund_order(paid breakwater.orders, key text, asked jsonb, restocks boolean, why text)
returns json language plpgsql as $$
declare
  refund breakwater.refunds;
  excess json;
begin
  select * into refund from breakwater.refunds where order_id = paid.id and idempotency_key = key;
  if found then
    return case
      when breakwater.same_lines(refund.lines, asked) and refund.restock = restocks and refund.reason is not distinct from why
      then json_build_object('outcome', 'replayed', 'refund', breakwater.refund_json(refund, paid.currency))
      else '{"outcome": "idempotency_key_reused"}' end;
  end if;

  select json_build_object('outcome', 'refund_too_large', 'itemId', "itemId", 'refundable', coalesce(bought.quantity - refunded, 0))
  into excess
  from jsonb_to_recordset(asked) line ("itemId" text, quantity integer)
  left join breakwater.order_lines bought on order_id = paid.id and item_id = "itemId"
  where line.quantity > coalesce(bought.quantity - refunded, 0) limit 1;
  if found then
    return excess;
  end if;

  with returned as (
    update breakwater.order_lines bought
    set refunded = refunded + line.quantity, restocked = restocked + case when restocks then line.quantity else 0 end
    from jsonb_to_recordset(asked) line ("itemId" text, quantity integer)
    where order_id = paid.id and item_id = "itemId"
    returning item_id, position, product_id, variant_id, price, line.quantity
  )
  insert into breakwater.refunds (order_id, idempotency_key, restock, reason, amount, lines)
  select paid.id, key, restocks, why, sum(price * quantity), jsonb_agg(jsonb_build_object(
    'itemId', item_id, 'productId', product_id, 'variantId', variant_id, 'quantity', quantity, 'price', price) order by position)
  from returned
  returning * into refund;
  update breakwater.orders set refunded_total = refunded_total + refund.amount where id = paid.id;

  if restocks then
    with moved as (
      insert into breakwater.stock_ledger (sale_id, item_id, kind, sold_delta, reservation_id, reason)
      select paid.sale_id, "itemId", 'restocked', -quantity, paid.reservation_id, why
      from jsonb_to_recordset(asked) line ("itemId" text, quantity integer)
      returning sold_delta
    )
    update breakwater.reservations set units = units + (select sum(sold_delta) from moved) where id = paid.reservation_id;
  end if;
  return json_build_object('outcome', 'refunded', 'refund', breakwater.refund_json(refund, paid.currency));
end $$;
