-- Brings the debt for a payment that got no order into line with Stripe, where `kept` of it has not gone back.
-- Nothing is owed while the shopper's bank has taken the money. A read gives way to one that began after it.
create or replace function breakwater.record_kept_payment(
  reservation uuid, ref text, read_number integer, kept bigint, is_disputed boolean)
returns void language plpgsql as $$
declare
  hold breakwater.reservations;
  debt breakwater.stray_payments;
  repaid bigint;
  owed bigint;
begin
  select * into hold from breakwater.reservations where id = reservation for no key update;
  if not exists (select from breakwater.payment_attempts where reservation_id = reservation and payment_ref = ref and reads = read_number) then
    return;
  end if;
  select * into debt from breakwater.stray_payments where reservation_id = reservation and payment_ref = ref;
  -- What was marked as repaid beyond `kept` went back through Stripe, and so can still fail there.
  repaid := least(kept, coalesce(debt.repaid_before + case when debt.repaid_at is null then 0 else debt.amount end, 0));
  owed := case when is_disputed then 0 else kept - repaid end;
  if owed > 0 then
    -- A debt that comes back or grows is a new one, with an event of its own, which a mark for the old one cannot clear.
    delete from breakwater.stray_payments where id = debt.id and (repaid_at is not null or amount < owed);
    perform breakwater.record_stray_payment(hold, ref, owed, 'refund_failed');
  elsif debt.id is not null then
    perform breakwater.mark_repaid(debt.id);
  end if;
  update breakwater.stray_payments set amount = owed, repaid_before = repaid
  where reservation_id = reservation and payment_ref = ref;
end $$;
