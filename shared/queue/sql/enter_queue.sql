-- Decides a batch of {shopperId, lines, passed, applicant} in order, in one commit, without the sale's lock.
-- `passed` is the challenge that the request solved, or "key". Null if there is no such queue.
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
  decision jsonb;
  decisions jsonb[] := '{}';
  numbers integer[] := '{}';
  accepted jsonb[] := '{}';
  shoppers text[] := '{}';
  number integer;
begin
  if queue.id is null or locked.moment < sale.visible_at then
    return null;
  end if;
  for asked in
    select request, request ->> 'shopperId' as shopper, past.entries, past.latest
    from jsonb_array_elements(requests) request, lateral (
      select count(*) as entries, max(entry.number) as latest from breakwater.entries entry
      where shopper_id = request ->> 'shopperId' and queue_id + 0 = queue.id
    ) past
  loop
    -- The same shopper may be in the batch twice.
    number := queue.entries + array_position(shoppers, asked.shopper);
    if number is null and asked.latest is not null then
      select entry.number into number from breakwater.entry_documents entry
      where queue_id = queue.id and entry.number = asked.latest and state in ('waiting', 'offered', 'bought');
    end if;

    if challenge <> 'none' and asked.request ->> 'passed' not in (challenge, 'key') then
      decision := jsonb_build_object('outcome', 'challenge_required', 'challenge', challenge);
      number := null;
    elsif number is not null then
      decision := '{"outcome": "existing"}';
    elsif closed is null and asked.entries >= 100 then
      decision := '{"outcome": "too_many_entries"}';
    else
      decision := coalesce(closed, breakwater.entry_refusal(sale, units, asked.request));
    end if;

    if decision is null then
      decision := '{"outcome": "entered"}';
      accepted := array_append(accepted, asked.request);
      shoppers := array_append(shoppers, asked.shopper);
      number := queue.entries + cardinality(accepted);
    end if;
    decisions := array_append(decisions, decision);
    numbers := array_append(numbers, number);
  end loop;

  if cardinality(accepted) > 0 then
    perform breakwater.add_entries(queue, accepted, locked.moment);
  end if;
  return json_build_object('startsInMs', ceil(extract(epoch from sale.starts_at - locked.moment) * 1000), 'decisions', array(
    select coalesce((
      select json_build_object('outcome', decided.decision -> 'outcome', 'entry', document, 'stub', stub)
      from breakwater.entry_documents entry where queue_id = queue.id and entry.number = decided.number), decided.decision::json)
    from unnest(decisions, numbers) decided (decision, number)));
end $$;
