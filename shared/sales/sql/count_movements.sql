create or replace function breakwater.count_movements() returns trigger language plpgsql as $$
begin
  update breakwater.sale_items item
  set stock = stock + moved.stock_delta, held = held + moved.held_delta, sold = sold + moved.sold_delta
  from (
    select sale_id, item_id, sum(stock_delta) as stock_delta, sum(held_delta) as held_delta, sum(sold_delta) as sold_delta
    from movements group by sale_id, item_id
  ) moved
  where item.sale_id = moved.sale_id and item.id = moved.item_id;
  return null;
end $$;
