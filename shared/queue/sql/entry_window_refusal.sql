-- Why the queue takes no entries at that moment, or null if it does. A pause stops only its offers.
create or replace function breakwater.entry_window_refusal(sale breakwater.sales, moment timestamptz) returns jsonb
language sql stable as $$
  select case
    when moment >= sale.ends_at then '{"outcome": "ended"}'
    when moment >= (sale.queue ->> 'closesAt')::timestamptz then '{"outcome": "entries_closed"}'
    when moment < (sale.queue ->> 'opensAt')::timestamptz
      then jsonb_build_object('outcome', 'entries_not_open', 'opensAt', sale.queue -> 'opensAt')
  end
$$;
