-- The steps of a checkout that move its hold's expiry. They run under the sale's lock: see change_sales().
create or replace function breakwater.change_checkout(hold breakwater.reservations, change jsonb) returns json
language plpgsql as $$
declare
  checkout breakwater.checkouts;
  moved interval;
begin
  if hold.state = 'held' and hold.handoff_ref is not null then
    return '{"outcome": "in_checkout"}';
  elsif change ->> 'step' = 'asked' and (select checkout_url from breakwater.sales where id = hold.sale_id) is not null then
    return '{"outcome": "own_checkout"}';
  end if;
  -- In the order of close_checkout(), which does not take the sale's lock.
  perform from breakwater.reservations where id = hold.id and state <> 'confirmed' for no key update;
  if change ->> 'step' = 'made' then
    update breakwater.checkouts set session_id = change ->> 'sessionId', url = change ->> 'url', options = '{}'
    where id = (change ->> 'checkoutId')::uuid and session_id is null returning * into checkout;
    -- The hold gets back the time that it waited for Stripe, and none that the shopper stayed away.
    moved := clock_timestamp() - checkout.created_at - checkout.away - checkout.added;
    hold.payment_state := 'open';
  elsif change ->> 'step' = 'refused' then
    delete from breakwater.checkouts where id = (change ->> 'checkoutId')::uuid and session_id is null returning * into checkout;
    moved := -checkout.added;
  elsif change ->> 'step' = 'submitted' then
    -- The shopper has paid, but Stripe cannot be asked about it yet. It goes ahead of pages that are only polled.
    update breakwater.checkouts set due_at = now() - interval '1 day' where reservation_id = hold.id;
    moved := case when found then greatest(clock_timestamp() + interval '15 minutes' - hold.expires_at, '0') end;
    hold.payment_state := 'authorized';
  end if;
  if moved is not null and hold.state <> 'confirmed' then
    update breakwater.reservations
    set expires_at = expires_at + case state when 'held' then moved else '0' end,
      payment_state = case when payment_state = 'refund_due' and state <> 'held' then payment_state else hold.payment_state end
    where id = hold.id returning * into hold;
  end if;

  if hold.state = 'confirmed' then
    return json_build_object('outcome', 'already_paid', 'orderId', breakwater.order_id_of(hold.id));
  elsif hold.state <> 'held' or hold.expires_at <= clock_timestamp() then
    return '{"outcome": "not_held"}';
  elsif change ->> 'step' in ('refused', 'submitted') then
    return '{"outcome": "done"}';
  end if;
  return breakwater.queue_checkout(hold, change);
end $$;
