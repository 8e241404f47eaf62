-- What a batch needs to know of the items that it names. `items` is by id, and gives each its `slot` in the two arrays:
-- its free units, and those of them that a sold-out lease lets through. An array can be counted down without a copy.
create or replace function breakwater.read_shelf(
  target text, lines jsonb, out items jsonb, out available integer[], out capped integer[]
) language plpgsql stable as $$
declare
  ids text[] := array(select distinct line ->> 'itemId' from jsonb_array_elements(lines) line);
begin
  select
    jsonb_object_agg(id, jsonb_build_object('slot', slot, 'unsold', stock - sold,
      'line', jsonb_build_object('productId', product_id, 'variantId', variant_id, 'price', price))),
    array_agg(stock - held - sold order by slot),
    array_agg(least(stock - held - sold, cap) order by slot)
  into items, available, capped
  from (select *, row_number() over () as slot from breakwater.sale_items where sale_id = target and id = any (ids)) item;
end $$;
