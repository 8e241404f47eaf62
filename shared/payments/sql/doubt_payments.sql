-- Takes refunds or disputes at Stripe, each {paymentRef, id, status}. An order whose records do not agree is due to be
-- checked, and is in `orderIds`. `strays` has the payments that got no order, and whose debt may have changed.
create or replace function breakwater.doubt_payments(seen jsonb) returns json
language plpgsql set enable_seqscan = off set jit = off as $$
declare
  ids uuid[] := array(
    select distinct paid.id from jsonb_to_recordset(seen) object ("paymentRef" text, id text, status text)
    join breakwater.payment_attempts attempt on attempt.payment_ref = "paymentRef"
    join breakwater.orders paid using (reservation_id, payment_ref)
    where provider = 'stripe' and (dispute ->> 'id', dispute ->> 'status') is distinct from (object.id, object.status)
      and not exists (select from breakwater.refunds where order_id = paid.id and provider_ref = object.id and state = status)
    order by 1);
  strays json;
begin
  insert into breakwater.stripe_checks (order_id, due_at) select unnest(ids), now()
  on conflict (order_id) do update set due_at = least(stripe_checks.due_at, now()), doubted_at = clock_timestamp();
  with doubted as (
    update breakwater.payment_attempts set reads = reads + 1 from jsonb_to_recordset(seen) object ("paymentRef" text, status text)
    where payment_ref = "paymentRef" and outcome <> 'confirmed' and (status not in ('pending', 'succeeded') or reads > 0)
    returning reservation_id as "reservationId", "paymentRef", reads as "readNumber"
  ) select coalesce(json_agg(doubted), '[]') into strays from doubted;
  return json_build_object('orderIds', ids, 'strays', strays);
end $$;
