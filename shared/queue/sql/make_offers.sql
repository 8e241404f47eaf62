-- Offers the free units in order, under both locks, as far as offersPerSecond allows. Each step takes the first entry of
-- all the baskets that the stock can still fill. True if it stopped only to keep the locks short.
create or replace function breakwater.make_offers(sale breakwater.sales, queue breakwater.queues, moment timestamptz)
returns boolean language plpgsql as $$
declare
  rate integer := sale.queue -> 'offersPerSecond';
  -- A second's worth at most. The fraction is kept, or rounds that come just under a second apart would lose it.
  left_over double precision := least(queue.tokens + extract(epoch from moment - queue.tokens_at) * rate, rate + 0.999);
  units jsonb := breakwater.free_units(sale.id);
  basket breakwater.queue_baskets;
  entry breakwater.entries;
  line jsonb;
  served breakwater.entries[] := '{}';
  steps_left integer := 250;
begin
  while left_over >= 1 and steps_left > 0 loop
    -- Stock only falls in a round, so what was passed over stays so, and the search goes on from the last rank.
    select * into basket from breakwater.queue_baskets
    where queue_id = queue.id and next_rank >= coalesce(basket.next_rank, 0) and breakwater.basket_fits(lines, units)
    order by next_rank, next_number limit 1;
    exit when not found;
    steps_left := steps_left - 1;

    select * into entry from breakwater.entries where queue_id = queue.id and number = basket.next_number;
    perform breakwater.step_basket(queue, basket, entry);
    continue when entry.state <> 'waiting';
    entry := breakwater.serve_entry(sale, basket, entry, queue.offers);
    served := array_append(served, entry);
    continue when entry.state <> 'offered';

    queue.offers := queue.offers + 1;
    left_over := left_over - 1;
    for line in select jsonb_array_elements(basket.lines) loop
      units := jsonb_set(units, array[line ->> 'itemId'], to_jsonb((units -> (line ->> 'itemId'))::integer - (line -> 'quantity')::integer));
    end loop;
  end loop;

  update breakwater.queues set offers = queue.offers, tokens = left_over, tokens_at = moment where id = queue.id;
  perform breakwater.count_entries(served);
  perform breakwater.announce_entries('entry.' || outcome, array(select one from unnest(served) one where state = outcome))
  from unnest(array['offered', 'missed']) outcome;
  return steps_left = 0;
end $$;
