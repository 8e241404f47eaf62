create or replace function breakwater.pause_sale(target text, pauses boolean) returns json language plpgsql as $$
declare
  sale breakwater.sales;
begin
  update breakwater.sales set paused = pauses where id = target returning * into sale;
  return case when found
    then json_build_object('outcome', 'saved', 'sale', breakwater.sale_json(sale))
    else '{"outcome": "not_found"}' end;
end $$;
