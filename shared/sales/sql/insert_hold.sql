-- Prices a request of {shopperId, key, lines, metadata} from read_shelf()'s items, and stores its hold.
-- The caller moves its units, so that a batch can do that once.
create or replace function breakwater.insert_hold(
  sale breakwater.sales, items jsonb, request jsonb, moment timestamptz, seconds integer
) returns breakwater.reservations language plpgsql as $$
declare
  shopper text := request ->> 'shopperId';
  key text := request ->> 'key';
  line jsonb;
  priced jsonb[] := '{}';
  asked_units integer := 0;
  asked_total numeric := 0;
  hold breakwater.reservations;
begin
  for position in 0 .. jsonb_array_length(request -> 'lines') - 1 loop
    line := request -> 'lines' -> position;
    line := line || (items -> (line ->> 'itemId') -> 'line');
    priced := array_append(priced, line);
    asked_units := asked_units + (line -> 'quantity')::integer;
    asked_total := asked_total + (line -> 'quantity')::numeric * (line -> 'price')::numeric;
  end loop;
  insert into breakwater.reservations (sale_id, shopper_id, idempotency_key, lines, units, total, currency, metadata,
    created_at, expires_at, shopper_fingerprint, key_fingerprint)
  values (sale.id, shopper, key, to_jsonb(priced), asked_units, asked_total, sale.currency, nullif(request -> 'metadata', 'null'),
    moment, moment + make_interval(secs => seconds), breakwater.fingerprint(shopper), breakwater.fingerprint(shopper || E'\n' || key))
  returning * into hold;
  return hold;
end $$;
