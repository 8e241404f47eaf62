-- Makes one hold of [{itemId, quantity}]. The caller has the sale's lock, and has checked the stock and the limit.
-- No sold-out lease binds it, so its key must be one that no client sends.
create or replace function breakwater.hold_units(
  sale breakwater.sales, shopper text, key text, lines jsonb, seconds integer, metadata jsonb default null
) returns breakwater.reservations language plpgsql as $$
declare
  request jsonb := jsonb_build_object('shopperId', shopper, 'key', key, 'lines', lines, 'metadata', metadata);
  hold breakwater.reservations;
begin
  hold := breakwater.insert_hold(sale, (breakwater.read_shelf(sale.id, lines)).items, request, clock_timestamp(), seconds);
  perform breakwater.move_units(array[hold], 'held', 1, 0);
  return hold;
end $$;
