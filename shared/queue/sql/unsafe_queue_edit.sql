-- Why these terms would wrong the entries that wait, or null. It takes the queue's lock, so none is made meanwhile.
create or replace function breakwater.unsafe_queue_edit(sale breakwater.sales, terms jsonb) returns text language plpgsql as $$
declare
  queue breakwater.queues := (breakwater.lock_queue(sale.id)).queue;
begin
  if queue.entries > 0 and terms -> 'queue' = 'null' then
    return 'The queue cannot be removed after its first entry. Set its closesAt to stop entries.';
  end if;
  return (
    select min(format('Item "%s" cannot be removed while entries wait for it. Cut its stock instead.', item_id))
    from breakwater.queue_items where queue_id = queue.id and waiting > 0
      and not terms -> 'items' @> jsonb_build_array(jsonb_build_object('id', item_id)));
end $$;
