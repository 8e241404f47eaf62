-- Stores what Stripe says of a refund, and gives the refund. Reports can cross, so its state only moves forward:
-- pending, succeeded, failed.
create or replace function breakwater.record_repayment(target uuid, stripe_id text, outcome text, why text) returns json
language plpgsql as $$
declare
  refund breakwater.refunds;
  paid breakwater.orders;
begin
  select * into refund from breakwater.refunds where id = target for no key update;
  select * into paid from breakwater.orders where id = refund.order_id;
  if refund.state = 'pending' or (refund.state = 'succeeded' and outcome = 'failed') then
    update breakwater.refunds
    set state = outcome, provider_ref = coalesce(stripe_id, provider_ref), failure_reason = why,
      due_at = case outcome when 'pending' then due_at when 'succeeded' then breakwater.next_look_at_succeeded(created_at) end
    where id = target returning * into refund;
    if outcome = 'failed' then
      perform breakwater.emit_order_event('refund.failed', paid, breakwater.refund_json(refund, paid.currency));
    end if;
  end if;
  return breakwater.refund_json(refund, paid.currency);
end $$;
