-- Only the first call adds time, so a repeat is safe.
-- Runs under the sale's lock: see change_sales().
create or replace function breakwater.extend_reservation(hold breakwater.reservations) returns json language plpgsql as $$
declare
  seconds integer := (select extension_seconds from breakwater.sales where id = hold.sale_id);
begin
  if hold.state = 'confirmed' then
    return json_build_object('outcome', 'already_paid', 'orderId', breakwater.order_id_of(hold.id));
  elsif hold.state <> 'held' then
    return '{"outcome": "not_held"}';
  elsif hold.offer then
    perform breakwater.accept_offer(hold);
    update breakwater.reservations set extended = true where id = hold.id returning * into hold;
  elsif not hold.extended then
    if seconds = 0 then
      return '{"outcome": "not_extendable"}';
    end if;
    update breakwater.reservations set extended = true, expires_at = expires_at + make_interval(secs => seconds)
    where id = hold.id returning * into hold;
  end if;
  return json_build_object('outcome', 'done', 'reservation', breakwater.reservation_json(hold));
end $$;
