-- The first category of each page of the tree after the first. A page fits in one cached value of 1 MB, and in a reply
-- of 5 MB, where every level of a path is written out.
create or replace function breakwater.category_page_starts() returns text[] language sql stable as $$
  with sized as (
    select category, octet_length(to_json(category)::text) as bytes, cardinality(string_to_array(category, ' > ')) as depth
    from breakwater.category_counts group by category having sum(change) > 0
  ), paged as (
    select category,
      sum(greatest(5 * (bytes + 12), depth * (bytes + 47) + bytes)) over (order by category || ' > ') / 4400000 as page
    from sized
  )
  select array(select left(min(category || ' > '), -3) from paged where page > 0 group by page order by page)
$$;
