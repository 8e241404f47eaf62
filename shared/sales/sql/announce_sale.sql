-- Emits sale.sold_out and sale.ended, each once for every time that it comes true. The caller has the sale's lock.
create or replace function breakwater.announce_sale(target text) returns void language plpgsql as $$
declare
  sale breakwater.sales;
  is_sold_out boolean;
  has_ended boolean;
begin
  select * into sale from breakwater.sales where id = target;
  select bool_and(sold = stock) and bool_or(sold > 0) into is_sold_out from breakwater.sale_items where sale_id = target;
  has_ended := sale.ends_at <= clock_timestamp();
  if (is_sold_out, has_ended) is not distinct from (sale.sold_out_announced, sale.end_announced) then
    return;
  end if;
  update breakwater.sales set sold_out_announced = is_sold_out, end_announced = has_ended where id = target;
  if is_sold_out and not sale.sold_out_announced and not sale.rehearsal then
    perform breakwater.emit_event('sale.sold_out', breakwater.sale_json(sale));
  end if;
  if has_ended and not sale.end_announced and not sale.rehearsal then
    perform breakwater.emit_event('sale.ended', breakwater.sale_json(sale));
  end if;
end $$;
