create or replace function breakwater.announce_entries(type text, changed breakwater.entries[]) returns void
language plpgsql as $$
begin
  if breakwater.wants_event(type) then
    perform breakwater.emit_event(type, shown.document, entry.shopper_id)
    from unnest(changed) entry, lateral (
      select document from breakwater.entry_documents
      where queue_id = entry.queue_id and number = entry.number and not rehearsal limit 1
    ) shown;
  end if;
end $$;
