-- Frees the units of holds that are due. The caller has their sale's lock.
create or replace function breakwater.expire_holds(ids uuid[]) returns void
language plpgsql set enable_seqscan = off set jit = off as $$
declare
  due breakwater.reservations[];
begin
  -- The || keeps the planner on the primary key, away from the index of all holds by state.
  with expired as (
    update breakwater.reservations hold set state = 'expired' where id = any (ids) and state || '' = 'held' returning hold
  )
  select array_agg(hold) into due from expired;
  perform breakwater.move_units(due, 'expired', -1, 0);
  if breakwater.wants_event('reservation.expired') then
    perform breakwater.emit_event('reservation.expired', breakwater.reservation_json(hold), hold.shopper_id)
    from unnest(due) hold join breakwater.sales sale on sale.id = hold.sale_id where not rehearsal;
  end if;
end $$;
