-- Decides a batch of {shopperId, fingerprint, key, lines} in order, in one commit. Null if there is no such sale.
-- An empty batch asks only for the closure to be renewed.
-- Plans are kept for the connection's life, and one made while the tables were empty must still use their indexes.
create or replace function breakwater.reserve(
  target text, requests jsonb, refused_from_memory integer, known_epoch text, known_length integer
) returns json language plpgsql set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  sale breakwater.sales := breakwater.lock_sale(target);
  moment timestamptz := clock_timestamp();
  shelf jsonb := breakwater.shelf_of(target, jsonb_path_query_array(requests, '$[*].lines[*].itemId'));
  request jsonb;
  result record;
  line jsonb;
  decisions json[] := '{}';
  holds breakwater.reservations[] := '{}';
  newcomers text := '';
  refused text[] := '{}';
begin
  if sale.id is null then
    return null;
  end if;
  for request in select jsonb_array_elements(requests) loop
    result := breakwater.decide_request(sale, moment, shelf, request);
    if result.decision is null then
      decisions := array_append(decisions, json_build_object('outcome', 'held', 'reservation', breakwater.reservation_json(result.hold)));
      holds := array_append(holds, result.hold);
      newcomers := newcomers || case when result.is_newcomer then request ->> 'fingerprint' else '' end;
      for position in 0 .. jsonb_array_length(request -> 'lines') - 1 loop
        line := request -> 'lines' -> position;
        shelf := jsonb_set(shelf, array[line ->> 'itemId', 'available'],
          to_jsonb((shelf -> (line ->> 'itemId') -> 'available')::integer - (line -> 'quantity')::integer));
      end loop;
    else
      decisions := array_append(decisions, result.decision::json);
      if result.decision ->> 'outcome' in ('sold_out', 'all_held', 'not_found', 'not_started', 'paused', 'ended')
        and request ->> 'shopperId' <> all (refused)
      then
        refused := array_append(refused, request ->> 'shopperId');
      end if;
    end if;
  end loop;

  perform breakwater.move_units(holds, 'held', 1, 0);
  if newcomers <> '' then
    insert into breakwater.sale_holders values (target, sale.holders_length, newcomers);
    update breakwater.sales set holders_length = holders_length + length(newcomers) where id = target returning * into sale;
  end if;
  if cardinality(refused) > 0 or requests = '[]' then
    sale := breakwater.close_to_crowd(sale, moment, cardinality(refused) + refused_from_memory);
  end if;
  return json_build_object(
    'decisions', decisions,
    'tickets', breakwater.tickets_json(sale, moment),
    'bulletin', breakwater.bulletin_json(sale, moment, known_epoch, known_length));
end $$;
