-- The refusal for a refund that asks for more than the order has left, or null.
create or replace function breakwater.refund_excess(paid breakwater.orders, asked jsonb) returns json
language plpgsql stable as $$
begin
  return coalesce(
    (select json_build_object('outcome', 'refund_too_large', 'itemId', "itemId", 'refundable', coalesce(bought.quantity - refunded, 0))
      from jsonb_to_recordset(asked -> 'lines') line ("itemId" text, quantity integer)
      left join breakwater.order_lines bought on order_id = paid.id and item_id = "itemId"
      where line.quantity > coalesce(bought.quantity - refunded, 0) limit 1),
    (select json_build_object('outcome', 'refund_too_large', 'refundable', refundable,
        'detail', format('Only %s of the order''s %s is left to refund.', refundable, charge))
      from (values ('shipping', paid.shipping - paid.refunded_shipping), ('tax', paid.tax - paid.refunded_tax)) extras (charge, refundable)
      where (asked -> charge)::bigint > refundable limit 1));
end $$;
