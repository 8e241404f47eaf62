-- Takes those of these entries that still wait out of a locked queue, as `left` or `missed`.
create or replace function breakwater.withdraw_entries(queue breakwater.queues, numbers integer[], new_state text)
returns void language plpgsql as $$
declare
  withdrawn breakwater.entries[];
begin
  with changed as (
    update breakwater.entries entry set state = new_state, settled_after = queue.offers
    where queue_id = queue.id and number = any (numbers) and state = 'waiting'
    returning entry
  )
  select array_agg(entry) into withdrawn from changed;
  perform breakwater.count_entries(withdrawn);
  if not queue.sealed then
    update breakwater.entries set early = false where queue_id = queue.id and number = any (numbers);
  end if;
  if new_state = 'missed' then
    perform breakwater.announce_entries('entry.missed', withdrawn);
  end if;
end $$;
