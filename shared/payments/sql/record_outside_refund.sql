-- Records a refund that was made at Stripe and not through Breakwater, and gives its id. `returned` is what all such
-- refunds of the order come to. They first make good refunds that failed, so one may add nothing: then this is null.
-- Stripe does not say which units it was for. Only the last of the money takes any, and none goes back on sale.
create or replace function breakwater.record_outside_refund(target uuid, stripe_id text, repaid bigint, returned bigint)
returns uuid language plpgsql as $$
declare
  why constant text := 'Refunded at Stripe.';
  paid breakwater.orders;
  refund breakwater.refunds;
  is_last boolean;
  priced jsonb := '[]';
  extra_shipping bigint := 0;
  extra_tax bigint := 0;
  document json;
begin
  select * into paid from breakwater.orders where id = target for no key update;
  -- Its key is Stripe's id for it.
  select * into refund from breakwater.refunds where order_id = target and idempotency_key = stripe_id;
  select least(repaid, paid.total - paid.refunded_total, returned - coalesce(sum(amount_to_repay), 0)) into repaid
  from breakwater.refunds where order_id = target and (idempotency_key = provider_ref or state = 'failed');
  if refund.id is not null or paid.paid_at is null or repaid <= 0 then
    return refund.id;
  end if;

  is_last := paid.refunded_total + repaid = paid.total;
  if is_last then
    select breakwater.refund_lines(paid, jsonb_agg(jsonb_build_object('itemId', item_id, 'quantity', quantity - refunded)), false, why)
    into priced from breakwater.order_lines where order_id = target and refunded < quantity;
    extra_shipping := paid.shipping - paid.refunded_shipping;
    extra_tax := paid.tax - paid.refunded_tax;
  end if;
  insert into breakwater.refunds
    (order_id, idempotency_key, provider_ref, restock, reason, lines, shipping, tax, amount, amount_to_repay, state, due_at)
  values (target, stripe_id, stripe_id, false, why, priced, extra_shipping, extra_tax, repaid, repaid, 'pending', now())
  returning * into refund;
  update breakwater.orders
  set refunded_total = refunded_total + repaid, refunded_shipping = refunded_shipping + extra_shipping,
    refunded_tax = refunded_tax + extra_tax, payment_state = case when is_last then 'refunded' else payment_state end
  where id = target;

  document := breakwater.refund_json(refund, paid.currency);
  perform breakwater.emit_order_event('order.refunded', paid, document);
  perform breakwater.announce_orders(array[json_build_object('outcome', 'refunded', 'refund', document)]);
  return refund.id;
end $$;
