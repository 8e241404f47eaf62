-- Lists and counts hold ids, categories and rough sizes only, so a change of price or title leaves them cached.
create or replace function breakwater.record_listing() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  -- A row for each category, null among them, in which a product came, went or changed its size.
  moves breakwater.category_counts[];
begin
  if tg_op = 'INSERT' then
    moves := array(select (category, count(*))::breakwater.category_counts
      from new_rows where status = 'active' group by category);
  elsif tg_op = 'DELETE' then
    moves := array(select (category, -count(*))::breakwater.category_counts
      from old_rows where status = 'active' group by category);
  elsif tg_op = 'UPDATE' then
    moves := array(select (category, sum(change))::breakwater.category_counts from (
      select category, sum(change) as change from (
        select id, category, size_kb, 1 as change from new_rows where status = 'active'
        union all
        select id, category, size_kb, -1 from old_rows where status = 'active'
      ) listed group by id, category, size_kb having sum(change) <> 0
    ) moved group by category);
  else
    -- Waits for a fold, whose new rows the delete would not see.
    lock table breakwater.category_counts in exclusive mode;
    delete from breakwater.category_counts;
  end if;
  if tg_op = 'TRUNCATE' or cardinality(moves) > 0 then
    insert into breakwater.category_counts select * from unnest(moves) where category is not null and change <> 0;
    perform breakwater.invalidate(null, '{}', '{catalog.listing}');
  end if;
  return null;
end $$;
