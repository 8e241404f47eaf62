-- Puts a sealed queue's early entries in order. It takes the queue's lock only at the end, so entries go on meanwhile.
-- Of two calls at once, one returns at once. It reads all the entries, and so is planned for that.
create or replace function breakwater.draw_queue(target text) returns void
language plpgsql set work_mem = '128MB' set jit = off set plan_cache_mode = force_custom_plan as $$
declare
  queue breakwater.queues;
begin
  if not pg_try_advisory_xact_lock(hashtextextended('breakwater draw ' || target, 0)) then
    return;
  end if;
  select * into queue from breakwater.queues where sale_id = target and sealed and seed is null;
  if not found then
    return;
  end if;

  select count(*), coalesce(max(number), 0), breakwater.sha256_hex(coalesce(string_agg(id::text || E'\n', '' order by number), ''))
  into queue.drawn, queue.last_drawn, queue.digest from breakwater.entries where queue_id = queue.id and early;
  queue.seed := breakwater.sha256_hex(queue.secret || ':' || queue.digest);

  insert into breakwater.draw_pages (basket_id, page, numbers)
  select basket_id, page, numbers[page * 256 + 1 : page * 256 + 256]
  from (
    select basket_id, array_agg(number order by breakwater.entry_rank(queue.seed, id, true, number), number) as numbers
    from breakwater.entries where queue_id = queue.id and early group by basket_id
  ) drawn, generate_series(0, (cardinality(numbers) - 1) / 256) page;

  update breakwater.queues
  set (drawn_at, drawn, last_drawn, digest, seed) = (clock_timestamp(), queue.drawn, queue.last_drawn, queue.digest, queue.seed)
  where id = queue.id;
  update breakwater.queue_baskets basket
  set next_place = 0, next_number = entry.number, next_rank = breakwater.entry_rank(queue.seed, entry.id, true, entry.number)
  from breakwater.draw_pages, lateral (select id, number from breakwater.entries where queue_id = queue.id and number = numbers[1] limit 1) entry
  where basket.queue_id = queue.id and basket_id = basket.id and page = 0;
end $$;
