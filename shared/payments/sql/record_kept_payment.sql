-- Brings the debt for a payment that got no order into line with Stripe, where `kept` of it has not gone back.
-- Nothing is owed while the shopper's bank has taken the money. Facts may come twice.
create or replace function breakwater.record_kept_payment(reservation uuid, ref text, kept bigint, is_disputed boolean)
returns void language plpgsql as $$
declare
  owed bigint := case when is_disputed then 0 else kept end;
  hold breakwater.reservations;
  stray uuid;
begin
  select * into hold from breakwater.reservations where id = reservation for no key update;
  -- A debt that has grown since it was repaid is a new one.
  delete from breakwater.stray_payments
  where reservation_id = reservation and payment_ref = ref and repaid_at is not null and amount < owed;
  -- One that was repaid some other way keeps its amount through a dispute, or winning that would bring it back.
  update breakwater.stray_payments set amount = owed
  where reservation_id = reservation and payment_ref = ref and (repaid_at is null or not is_disputed) returning id into stray;
  if owed > 0 then
    perform breakwater.record_stray_payment(hold, ref, owed, 'refund_failed');
  elsif stray is not null then
    perform breakwater.mark_repaid(stray);
  end if;
end $$;
