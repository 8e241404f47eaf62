-- Runs under the sale's lock: see change_sales().
create or replace function breakwater.adjust_stock(target text, key text, item_ref text, delta integer, why text)
returns json language plpgsql as $$
declare
  sale breakwater.sales;
  earlier breakwater.stock_ledger;
  item breakwater.sale_items;
begin
  select * into sale from breakwater.sales where id = target;
  if not found then
    return '{"outcome": "not_found"}';
  end if;
  select * into earlier from breakwater.stock_ledger where idempotency_key = key and sale_id = target;
  if found then
    return case when (earlier.item_id, earlier.stock_delta, earlier.reason) = (item_ref, delta, why)
      then json_build_object('outcome', 'replayed', 'sale', breakwater.sale_json(sale))
      else '{"outcome": "idempotency_key_reused"}' end;
  end if;

  select * into item from breakwater.sale_items where sale_id = target and id = item_ref;
  if not found then
    return json_build_object('outcome', 'unknown_item', 'itemId', item_ref);
  elsif -delta > item.stock - item.held - item.sold then
    return json_build_object('outcome', 'cut_too_large', 'removable', item.stock - item.held - item.sold,
      'detail', format('Only %s units can be removed: %s are held and %s sold.', item.stock - item.held - item.sold, item.held, item.sold));
  elsif delta > 1000000000 - item.stock then
    return '{"outcome": "stock_too_large"}';
  end if;
  insert into breakwater.stock_ledger (sale_id, item_id, kind, stock_delta, reason, idempotency_key)
  values (target, item_ref, 'adjusted', delta, why, key);
  return json_build_object('outcome', 'saved', 'sale', breakwater.sale_json(sale));
end $$;
