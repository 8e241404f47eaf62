-- What a batch needs to know of the items that it names, by id.
create or replace function breakwater.shelf_of(target text, item_ids jsonb) returns jsonb language plpgsql stable as $$
begin
  return (
    select jsonb_object_agg(id, jsonb_build_object(
      'available', stock - held - sold, 'unsold', stock - sold, 'cap', cap,
      'line', jsonb_build_object('productId', product_id, 'variantId', variant_id, 'price', price)))
    from breakwater.sale_items where sale_id = target and item_ids ? id);
end $$;
