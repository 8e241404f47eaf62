-- The categories from `first` up to but not including `next` (null: to the end), in the order in which those under one
-- path stand together. `counts` has each one's own products. `totals` has, for the paths that lead to either bound, the
-- products in and under them, since those may lie outside the range.
create or replace function breakwater.category_counts_between(first text, next text, out counts json, out totals json)
language plpgsql stable as $$
begin
  select coalesce(json_agg(json_build_array(category, count) order by category), '[]') into counts from (
    select category, sum(change) as count from breakwater.category_counts
    where (first = '' or category || ' > ' >= first || ' > ') and (next is null or category || ' > ' < next || ' > ')
    group by category having sum(change) > 0
  ) listed;

  select coalesce(json_agg(json_build_array(path, count)), '[]') into totals from (
    select distinct array_to_string(names[:depth], ' > ') as path
    from unnest(array[first, next]) bound, string_to_array(bound, ' > ') names, generate_subscripts(names, 1) depth
  ) paths, lateral (
    -- "!" is the character after the space.
    select sum(change) as count from breakwater.category_counts
    where category || ' > ' >= path || ' > ' and category || ' > ' < path || ' >!'
  ) under where count > 0;
end $$;
