-- Gives up to `most` new events their positions. It is planned anew each time, as lock_sale() is.
create or replace function breakwater.place_order_events(most integer) returns void
language plpgsql set plan_cache_mode = force_custom_plan as $$
declare
  last bigint;
  placed integer;
begin
  -- Held until commit, so positions become visible in order.
  select last_position into last from breakwater.order_feed for update;
  update breakwater.order_events event set position = last + waiting.place
  from (
    select seq, row_number() over (order by seq) as place
    from breakwater.order_events where position is null order by seq limit most
  ) waiting
  where event.seq = waiting.seq;
  get diagnostics placed = row_count;
  update breakwater.order_feed set last_position = last + placed;
end $$;
