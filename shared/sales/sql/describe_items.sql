-- The items of a sale's terms as rows, each with its own title, SKU and options or else the catalogue's.
-- A title that only repeats the stored copy of the catalogue's, as in a GET reply that is sent back, is not its own.
create or replace function breakwater.describe_items(target text, terms jsonb) returns breakwater.sale_items[]
language plpgsql stable set jit = off as $$
begin
  return array(
    with given as (
      select item, place, item ->> 'title' is not null and (
        item ->> 'productId' is null or not exists (
          select from breakwater.sale_items was
          where sale_id = target and id = item ->> 'id' and not was.is_own and title = item ->> 'title')) as is_own
      from jsonb_array_elements(terms -> 'items') with ordinality items (item, place)
    ), listed as materialized (
      select product.id as product_id, variant ->> 'id' as variant_id, product.title, variant
      from breakwater.products product, jsonb_array_elements(product.variants) variant
      where product.id = any (array(select item ->> 'productId' from given))
    )
    select jsonb_populate_record(null::breakwater.sale_items, jsonb_build_object(
      'id', item -> 'id', 'position', place, 'product_id', item -> 'productId', 'variant_id', item -> 'variantId',
      'price', item -> 'price', 'initial_stock', item -> 'initialStock', 'is_own', is_own,
      'title', case when is_own then item ->> 'title' else title end,
      'sku', coalesce(case when is_own then item ->> 'sku' end, variant ->> 'sku'),
      'options', coalesce(case when is_own then nullif(item -> 'options', 'null') end, variant -> 'options')))
    from given left join listed on product_id = item ->> 'productId' and variant_id = item ->> 'variantId'
    order by place);
end $$;
