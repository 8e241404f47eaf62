-- Why the sale takes no holds at that moment, or null if it does.
create or replace function breakwater.window_refusal(sale breakwater.sales, moment timestamptz) returns text language sql immutable as $$
  select case
    when moment < sale.visible_at then 'not_found'
    when moment >= sale.ends_at then 'ended'
    when sale.paused then 'paused'
    when moment < sale.starts_at then 'not_started'
  end
$$;
