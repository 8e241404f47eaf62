-- The units that newcomers may still ask for, by item.
create or replace function breakwater.tickets_json(sale breakwater.sales, moment timestamptz) returns json language plpgsql stable as $$
begin
  return (
    select json_object_agg(id, case
      when breakwater.window_refusal(sale, moment) is not null then 0
      when sale.closed_until > moment then least(stock - held - sold, cap)
      else stock - held - sold
    end)
    from breakwater.sale_items where sale_id = sale.id);
end $$;
