-- The steps of a checkout that move its hold's expiry. They run under the sale's lock: see change_sales().
create or replace function breakwater.change_checkout(hold breakwater.reservations, change jsonb) returns json
language plpgsql as $$
declare
  checkout breakwater.checkouts;
  moved interval;
begin
  if change ->> 'step' = 'made' then
    update breakwater.checkouts set session_id = change ->> 'sessionId', url = change ->> 'url', options = '{}'
    where id = (change ->> 'checkoutId')::uuid and session_id is null returning * into checkout;
    -- The shopper gets the time that was left when they asked for the page.
    moved := clock_timestamp() - checkout.created_at - checkout.added;
  elsif change ->> 'step' = 'refused' then
    delete from breakwater.checkouts where id = (change ->> 'checkoutId')::uuid and session_id is null returning * into checkout;
    moved := -checkout.added;
  elsif change ->> 'step' = 'submitted' then
    -- The shopper has paid, but Stripe cannot be asked about it yet. It goes ahead of pages that are only polled.
    update breakwater.checkouts set due_at = now() - interval '1 day' where reservation_id = hold.id;
    moved := greatest(clock_timestamp() + interval '15 minutes' - hold.expires_at, '0');
  end if;
  if moved is not null then
    update breakwater.reservations set expires_at = expires_at + moved where id = hold.id and state = 'held';
  end if;

  if hold.state = 'confirmed' then
    return json_build_object('outcome', 'already_paid', 'orderId', breakwater.order_id_of(hold.id));
  elsif hold.state <> 'held' then
    return '{"outcome": "not_held"}';
  elsif change ->> 'step' in ('refused', 'submitted') then
    return '{"outcome": "done"}';
  end if;
  return breakwater.queue_checkout(hold, change);
end $$;
