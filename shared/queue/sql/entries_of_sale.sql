-- In order of arrival. The reply and the settings are those of ledger_of_sale().
create or replace function breakwater.entries_of_sale(target text, after bigint, most integer) returns json language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
begin
  return (
    select to_json(array(
      select json_build_object('cursor', number::text, 'item', document) from breakwater.entry_documents
      where queue_id = queue.id and number > after and number <= after + most order by number))
    from breakwater.queues queue where sale_id = target);
end $$;
