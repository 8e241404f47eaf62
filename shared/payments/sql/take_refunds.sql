-- Takes up refunds to send to Stripe or to ask about: the one named, or up to `most` that were due before `run_start`.
-- A new idempotency key rests for a moment, so that a call still running under the old one shows in Stripe's list.
create or replace function breakwater.take_refunds(target uuid, run_start timestamptz, most integer) returns json
language plpgsql as $$
declare
  ids uuid[] := case when target is not null then array[target] else array(
    select id from breakwater.refunds where due_at < run_start order by due_at limit most for no key update skip locked) end;
  taken json;
begin
  with moved as (
    update breakwater.refunds refund set tries = tries + 1, due_at = case
      when state = 'pending' then breakwater.next_look(refund.created_at)
      else breakwater.next_look_at_succeeded(refund.created_at) end
    from breakwater.orders paid
    where refund.id = any (ids) and state in ('pending', 'succeeded') and paid.id = order_id
    returning json_build_object(
      'id', refund.id, 'paymentRef', payment_ref, 'amount', amount_to_repay, 'currency', currency, 'stripeId', provider_ref,
      'isFirstTry', tries = 1, 'keyVersion', key_version,
      'isKeyResting', coalesce(key_changed_at > now() - interval '10 seconds', false)) as document
  )
  select coalesce(json_agg(document), '[]') into taken from moved;
  return taken;
end $$;
