create or replace function breakwater.save_items(target text, terms jsonb) returns void language plpgsql as $$
begin
  insert into breakwater.sale_items as was (sale_id, id, position, product_id, variant_id, title, sku, price, initial_stock)
  select target, id, place, product_id, variant_id, title, sku, price, 0 from breakwater.items_in(terms)
  on conflict (sale_id, id) do update set
    position = excluded.position, product_id = excluded.product_id, variant_id = excluded.variant_id, price = excluded.price,
    title = coalesce(excluded.title, was.title), sku = case when excluded.title is null then was.sku else excluded.sku end;

  -- The stock moves by as much as initialStock does, so saving the same terms again resets nothing.
  insert into breakwater.stock_ledger (sale_id, item_id, kind, stock_delta)
  select target, id, 'stocked', delta
  from breakwater.sale_items was left join breakwater.items_in(terms) next using (id),
    coalesce(next.initial_stock - was.initial_stock, -was.stock) delta
  where was.sale_id = target and delta <> 0 order by was.position;

  update breakwater.sale_items was set initial_stock = next.initial_stock
  from breakwater.items_in(terms) next where was.sale_id = target and was.id = next.id;
  delete from breakwater.sale_items where sale_id = target and id not in (select id from breakwater.items_in(terms));
end $$;
