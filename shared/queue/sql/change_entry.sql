-- Gives a shopper's waiting entry other lines, until the start. `request` is {shopperId, lines}.
-- Returns a refusal, or the entry as current_entry() does.
create or replace function breakwater.change_entry(target text, request jsonb) returns json
language plpgsql set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  stored json := breakwater.current_entry(target, request ->> 'shopperId');
  locked record;
  queue breakwater.queues;
  entry breakwater.entries;
  was breakwater.entries;
  refusal jsonb;
begin
  -- Only a shopper whose entry may change takes the lock, and then reads it again.
  if stored -> 'entry' ->> 'state' = 'waiting' and not (select sealed from breakwater.queues where sale_id = target) then
    locked := breakwater.lock_queue(target);
    queue := locked.queue;
    stored := breakwater.current_entry(target, request ->> 'shopperId');
  end if;
  if coalesce(stored -> 'entry' ->> 'state' not in ('waiting', 'offered', 'bought'), true) then
    return '{"outcome": "not_found"}';
  elsif (stored -> 'entry' -> 'lines')::jsonb = request -> 'lines' then
    return stored;
  elsif queue.sealed is not false then
    return '{"outcome": "already_drawn"}';
  end if;
  refusal := breakwater.basket_refusal(locked.sale, request ->> 'shopperId', request -> 'lines', breakwater.free_units(target));
  if refusal is not null then
    return refusal;
  end if;

  perform breakwater.add_baskets(queue, array[request]);
  select * into was from breakwater.entries where queue_id = queue.id and number = (stored -> 'stub' ->> 'number')::integer;
  update breakwater.entries set basket_id = (
    select id from breakwater.queue_baskets where queue_id = queue.id and digest = breakwater.basket_digest(request -> 'lines'))
  where queue_id = queue.id and number = was.number returning * into entry;
  was.state := 'changed';
  perform breakwater.count_entries(array[was, entry]);
  -- Or one shopper could make baskets without end.
  delete from breakwater.queue_baskets where id = was.basket_id and waiting + withdrawn + missed = 0;
  return breakwater.current_entry(target, request ->> 'shopperId');
end $$;
