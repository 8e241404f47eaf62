-- Counts shoppers who were refused for the window or for stock, and closes the sale at 20 in a second.
-- Short of that it stays open, so that a freed unit can be bought at once.
create or replace function breakwater.close_to_crowd(sale breakwater.sales, moment timestamptz, refused integer)
returns breakwater.sales language plpgsql as $$
declare
  refusal text := breakwater.window_refusal(sale, moment);
  is_closed boolean := sale.closed_until > moment;
begin
  if sale.refusals_since < moment - interval '1 second' then
    sale.refusals_since := moment;
    sale.refusals := 0;
  end if;
  sale.refusals := least(sale.refusals::bigint + refused, 20);

  -- Past 500,000 holders their list is too long to hand round. And a live closure never loosens: once
  -- units have come back it is left to run out.
  if sale.refusals = 20 and sale.holders_length <= 3000000 and not (is_closed and refusal is null
    and exists (select from breakwater.sale_items where sale_id = sale.id and stock - held - sold > cap))
  then
    update breakwater.sale_items set cap = case when refusal is null then stock - held - sold else 0 end
    where sale_id = sale.id and cap <> case when refusal is null then stock - held - sold else 0 end;
    sale.closed_with := refusal;
    -- A renewal keeps the start, since notices that name only the earlier holders are still about.
    sale.closed_since := case when is_closed then sale.closed_since else moment end;
    sale.closed_until := greatest(sale.closed_until, (
      select min(switch) from unnest(array[moment + interval '1 second', sale.visible_at, sale.starts_at, sale.ends_at]) switch
      where switch > moment));
  end if;

  update breakwater.sales
  set (refusals, refusals_since, closed_since, closed_until, closed_with)
    = (sale.refusals, sale.refusals_since, sale.closed_since, sale.closed_until, sale.closed_with)
  where id = sale.id;
  return sale;
end $$;
