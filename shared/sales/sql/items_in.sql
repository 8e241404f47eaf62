-- A sale's items as the API takes them, each with its title and SKU if the catalogue has its variant.
create or replace function breakwater.items_in(terms jsonb) returns table (
  id text, place bigint, product_id text, variant_id text, price bigint, initial_stock integer, title text, sku text
) language sql stable as $$
  select item ->> 'id', place, item ->> 'productId', item ->> 'variantId', (item -> 'price')::bigint,
    (item -> 'initialStock')::integer, listed.title, listed.sku
  from jsonb_array_elements(terms -> 'items') with ordinality items (item, place)
  left join lateral (
    select product.title, variant ->> 'sku' as sku
    from breakwater.products product, jsonb_array_elements(product.variants) variant
    where product.id = item ->> 'productId' and variant ->> 'id' = item ->> 'variantId'
  ) listed on true
$$;
