-- A shopper's latest entry in a sale, as {entry, stub}, or null.
create or replace function breakwater.current_entry(target text, shopper text) returns json
language plpgsql stable set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
begin
  return (
    select json_build_object('entry', document, 'stub', stub) from breakwater.entry_documents
    where (queue_id, number) = (
      select queue.id, breakwater.latest_entry(queue.id, shopper) from breakwater.queues queue where queue.sale_id = target));
end $$;
