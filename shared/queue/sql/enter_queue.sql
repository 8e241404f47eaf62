-- Decides a batch of {shopperId, lines, metadata, passed, applicant} in order, in one commit, without the sale's lock.
-- `passed` is the challenge that the request solved, or "key". Null if there is no such queue.
-- A decision names a new entry by its place in `added`, which has [id, number, basket, arrivals]. The new entries of a
-- basket differ in nothing else that their requests do not say, so `baskets` shows one of each whole.
-- The settings are those of reserve(), for the same reason.
create or replace function breakwater.enter_queue(target text, requests jsonb) returns json
language plpgsql set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  locked record := breakwater.lock_queue(target);
  queue breakwater.queues := locked.queue;
  sale breakwater.sales := locked.sale;
  challenge text := sale.queue ->> 'challenge';
  closed jsonb := breakwater.entry_window_refusal(sale, locked.moment);
  units jsonb := breakwater.free_units(target);
  asked record;
  decision json;
  live_lines jsonb;
  decisions json[] := '{}';
  accepted jsonb[] := '{}';
  shoppers text[] := '{}';
  made breakwater.entries[];
  added json;
  baskets json;
begin
  if queue.id is null or locked.moment < sale.visible_at then
    return null;
  end if;
  for asked in
    select request, request ->> 'shopperId' as shopper, past.entries, past.latest
    from jsonb_array_elements(requests) request, lateral (
      select count(*) as entries, max(number) as latest from breakwater.entries
      where shopper_id = request ->> 'shopperId' and queue_id + 0 = queue.id
    ) past
  loop
    decision := null;
    live_lines := null;
    if challenge <> 'none' and asked.request ->> 'passed' not in (challenge, 'key') then
      decision := json_build_object('outcome', 'challenge_required', 'challenge', challenge);
    elsif asked.shopper = any (shoppers) then
      decision := json_build_object('outcome', 'existing', 'place', array_position(shoppers, asked.shopper) - 1);
      live_lines := accepted[array_position(shoppers, asked.shopper)] -> 'lines';
    elsif asked.latest is not null then
      select json_build_object('outcome', 'existing', 'entry', document, 'stub', stub), lines into decision, live_lines
      from breakwater.entry_documents where queue_id = queue.id and number = asked.latest and state in ('waiting', 'offered', 'bought');
    end if;
    if live_lines <> asked.request -> 'lines' then
      decision := json_build_object('outcome', 'already_entered', 'lines', live_lines);
    end if;

    -- More early entries than this could not be drawn in one statement's time.
    decision := coalesce(decision, closed::json, case when asked.entries >= 100 or (not queue.sealed and queue.entries >= 5000000)
      then '{"outcome": "too_many_entries"}' else breakwater.basket_refusal(sale, asked.shopper, asked.request -> 'lines', units)::json end,
      breakwater.admit_shopper(sale, asked.request)::json);
    if decision is null then
      decision := ('{"outcome": "entered", "place": ' || cardinality(accepted) || '}')::json;
      accepted := array_append(accepted, asked.request);
      shoppers := array_append(shoppers, asked.shopper);
    end if;
    decisions := array_append(decisions, decision);
  end loop;

  if cardinality(accepted) > 0 then
    made := breakwater.add_entries(queue, accepted, locked.moment);
    select json_agg(json_build_array(id, number, basket_id, arrivals) order by number) into added from unnest(made);
    select json_object_agg(basket_id, json_build_object(
      'entry', breakwater.entry_json(made[place], target, lines, 'waiting', breakwater.basket_shortage(target, lines), null),
      'stub', breakwater.ticket_stub(made[place], item_codes)
    )) into baskets
    from (select basket_id, min(ordinality)::integer as place from unnest(made) with ordinality group by basket_id) firsts,
      lateral (select lines, item_codes from breakwater.queue_baskets where id = basket_id limit 1) basket;
  end if;
  return json_build_object('decisions', decisions, 'added', added, 'baskets', baskets,
    'startsInMs', ceil(extract(epoch from sale.starts_at - locked.moment) * 1000));
end $$;
