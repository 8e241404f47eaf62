-- A sale's draw, with {item, cursor} rows of the ids in it whose numbers are in (after, after + most], and whether
-- more follow. Null until the draw is made. The settings are those of ledger_of_sale().
create or replace function breakwater.draw_json(target text, after integer, most integer) returns json language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
begin
  return (
    select json_build_object(
      'draw', json_build_object(
        'commitment', breakwater.sha256_hex(secret), 'drawnAt', breakwater.iso_time(drawn_at),
        'secret', secret, 'digest', digest, 'seed', seed, 'entries', drawn),
      'hasMore', after + most < last_drawn,
      'rows', array(
        select json_build_object('cursor', number::text, 'item', id) from breakwater.entries
        where queue_id = queue.id and number > after and number <= after + most and early order by number))
    from breakwater.queues queue where sale_id = target and seed is not null);
end $$;
