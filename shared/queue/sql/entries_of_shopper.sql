-- Newest first. The reply and the settings are those of ledger_of_sale().
create or replace function breakwater.entries_of_shopper(shopper text, before uuid, most integer) returns json language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
begin
  return to_json(array(
    select json_build_object('cursor', own.id, 'item', document)
    from breakwater.entries own, lateral (
      select document from breakwater.entry_documents where queue_id = own.queue_id and number = own.number and not rehearsal limit 1
    ) shown
    where shopper_id = shopper and (before is null or (created_at, id) < (
      select created_at, id from breakwater.entries where shopper_id = shopper and id = before))
    order by created_at desc, id desc limit most));
end $$;
