-- Makes these, from describe_items(), the sale's items. One whose product has gone keeps its description.
create or replace function breakwater.save_items(target text, items breakwater.sale_items[]) returns void
language plpgsql as $$
begin
  insert into breakwater.sale_items as was
    (sale_id, id, position, product_id, variant_id, title, sku, options, is_own, price, initial_stock)
  select target, id, position, product_id, variant_id, title, sku, options, is_own, price, 0 from unnest(items)
  on conflict (sale_id, id) do update set
    position = excluded.position, product_id = excluded.product_id, variant_id = excluded.variant_id, price = excluded.price,
    title = coalesce(excluded.title, was.title),
    sku = case when excluded.title is null then was.sku else excluded.sku end,
    options = case when excluded.title is null then was.options else excluded.options end,
    is_own = case when excluded.title is null then was.is_own else excluded.is_own end;

  -- The stock moves by as much as initialStock does, so saving the same terms again resets nothing.
  insert into breakwater.stock_ledger (sale_id, item_id, kind, stock_delta)
  select target, id, 'stocked', delta
  from breakwater.sale_items was left join unnest(items) next using (id),
    coalesce(next.initial_stock - was.initial_stock, -was.stock) delta
  where was.sale_id = target and delta <> 0 order by was.position;

  update breakwater.sale_items was set initial_stock = next.initial_stock
  from unnest(items) next where was.sale_id = target and was.id = next.id and was.initial_stock <> next.initial_stock;
  delete from breakwater.sale_items where sale_id = target and id not in (select id from unnest(items));
end $$;
