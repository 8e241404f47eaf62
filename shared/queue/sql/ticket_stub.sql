-- What an entry's ticket is made from.
create or replace function breakwater.ticket_stub(entry breakwater.entries, item_codes bigint[]) returns json language sql stable as $$
  select json_build_object(
    'queue', entry.queue_id, 'number', entry.number, 'basket', entry.basket_id, 'arrivals', entry.arrivals, 'items', item_codes)
$$;
