-- A sale's queue for its status: the terms, and all that a ticket needs to find its place. Null without one.
create or replace function breakwater.queue_json(sale breakwater.sales) returns jsonb language plpgsql stable as $$
declare
  queue breakwater.queues;
  furthest bigint;
begin
  select * into queue from breakwater.queues where sale_id = sale.id;
  select max(served_rank) into furthest from breakwater.queue_items where queue_id = queue.id;
  return sale.queue || jsonb_build_object(
    'commitment', breakwater.sha256_hex(queue.secret), 'drawnAt', breakwater.iso_time(queue.drawn_at),
    'waiting', (select coalesce(sum(waiting), 0) from breakwater.queue_baskets where queue_id = queue.id),
    'progress', jsonb_build_object(
      'queue', queue.id, 'seed', queue.seed, 'entries', queue.entries, 'offers', queue.offers,
      'missedThrough', queue.missed_through,
      'due', coalesce(breakwater.queue_due_at(sale, queue) <= now(), false),
      'items', (
        select coalesce(jsonb_object_agg(code, jsonb_build_object(
          'itemId', item_id, 'waiting', waiting, 'earlyWaiting', early_waiting, 'arrivals', arrivals,
          'servedRank', served_rank, 'servedArrival', served_arrival)), '{}')
        from breakwater.queue_items where queue_id = queue.id),
      'passedOver', (
        select coalesce(jsonb_object_agg(id, next_rank), '{}') from (
          select id, next_rank from breakwater.queue_baskets
          where queue_id = queue.id and next_rank <= furthest and next_rank <= all (
            select served_rank from breakwater.queue_items where code = any (item_codes))
          order by waiting desc limit 1000
        ) fullest)));
end $$;
