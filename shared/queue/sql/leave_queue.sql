-- Withdraws a shopper's entry if it still waits. Returns it as current_entry() does: an offer is the caller's to cancel.
create or replace function breakwater.leave_queue(target text, shopper text) returns json
language plpgsql set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  queue breakwater.queues;
begin
  -- Only a shopper who waits takes the lock, so that repeats hold up no entries.
  if breakwater.current_entry(target, shopper) -> 'entry' ->> 'state' = 'waiting' then
    queue := (breakwater.lock_queue(target)).queue;
    perform breakwater.withdraw_entries(queue, array[breakwater.latest_entry(queue.id, shopper)], 'left');
  end if;
  return breakwater.current_entry(target, shopper);
end $$;
