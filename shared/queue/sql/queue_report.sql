-- A queue's entries by state, in all and for each item. It reads the baskets and the offers, and no entry that waits.
create or replace function breakwater.queue_report(target text) returns json
language plpgsql stable set jit = off set plan_cache_mode = force_custom_plan as $$
declare
  zeros constant jsonb := '{"waiting": 0, "offered": 0, "bought": 0, "lapsed": 0, "left": 0, "missed": 0}';
  queue breakwater.queues;
begin
  select * into queue from breakwater.queues where sale_id = target;
  if not found then
    return null;
  end if;
  return (
    with counts as (
      select id as basket_id, state, entries from breakwater.queue_baskets,
        lateral (values ('waiting', waiting), ('left', withdrawn), ('missed', missed)) states (state, entries)
      where queue_id = queue.id
      union all
      select basket_id, shown.state, count(*) from breakwater.entries entry, lateral (
        select state from breakwater.entry_documents where queue_id = queue.id and number = entry.number limit 1
      ) shown
      where queue_id = queue.id and entry.state = 'offered' group by 1, 2
    ), by_item as (
      select "itemId", state, sum(entries) as entries
      from counts join breakwater.queue_baskets basket on basket.id = basket_id, jsonb_to_recordset(lines) line ("itemId" text)
      group by 1, 2
    )
    select zeros || jsonb_build_object(
      'drawnAt', breakwater.iso_time(queue.drawn_at), 'entries', queue.entries, 'offers', queue.offers,
      'items', jsonb_agg(zeros || jsonb_build_object('id', id) || (
        select coalesce(jsonb_object_agg(state, entries), '{}') from by_item where "itemId" = item.id) order by position)
    ) || (select coalesce(jsonb_object_agg(state, entries), '{}') from (select state, sum(entries) as entries from counts group by 1) totals)
    from breakwater.sale_items item where sale_id = target);
end $$;
