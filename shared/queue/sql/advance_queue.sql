-- Does one round of what is due: seals the entries, makes offers, or misses those whom the sale's end left waiting.
-- Returns what to do next: "draw", "advance" again at once, or "rest". Of two calls at once, one rests.
-- The settings are those of reserve(), for the same reason.
create or replace function breakwater.advance_queue(target text) returns text
language plpgsql set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  locked record;
  queue breakwater.queues;
  mark_through integer;
begin
  if not pg_try_advisory_xact_lock(hashtextextended('breakwater advance ' || target, 0)) then
    return 'rest';
  elsif exists (select from breakwater.queues where sale_id = target and seed is null) then
    return case when ((breakwater.lock_queue(target)).queue).sealed then 'draw' else 'rest' end;
  end if;

  perform breakwater.lock_sale(target);
  locked := breakwater.lock_queue(target);
  queue := locked.queue;
  if queue.seed is null then
    return 'rest';
  elsif locked.moment >= (locked.sale).ends_at then
    queue.missed_through := queue.entries;
  end if;

  if queue.marked_through < queue.missed_through then
    mark_through := least(queue.marked_through + 5000, queue.missed_through);
    update breakwater.queues set missed_through = queue.missed_through, marked_through = mark_through where id = queue.id;
    perform breakwater.withdraw_entries(queue, array(select generate_series(queue.marked_through + 1, mark_through)), 'missed');
    return 'advance';
  elsif breakwater.window_refusal(locked.sale, locked.moment) is not null then
    return 'rest';
  elsif exists (select from breakwater.reservations where state = 'held' and sale_id = target and expires_at <= now()) then
    -- lock_sale() has left some due holds, for want of which a large basket would be passed over.
    return 'advance';
  end if;
  return case when breakwater.make_offers(locked.sale, queue, locked.moment) then 'advance' else 'rest' end;
end $$;
