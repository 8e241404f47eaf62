-- Makes a batch of changes in order, in one commit. It waits only for the lock of `awaited`, if there is one, and
-- before it has any other, so batches cannot deadlock. A change to another sale that is locked is answered `busy`.
-- The settings are those of reserve(), for the same reason.
create or replace function breakwater.change_sales(changes jsonb, awaited text) returns json
language plpgsql set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  locked text[] := '{}';
  change jsonb;
  attempt record;
  results json[] := '{}';
begin
  if awaited is not null then
    perform breakwater.lock_sale(awaited);
    locked := array[awaited];
  end if;
  for change in select jsonb_array_elements(changes) loop
    perform set_config('breakwater.audit', coalesce(change ->> 'audit', 'none'), true);
    attempt := breakwater.apply_change(change, locked);
    if attempt.lacking is not null and (breakwater.lock_sale(attempt.lacking, waits => false)).id is not null then
      locked := array_append(locked, attempt.lacking);
      attempt := breakwater.apply_change(change, locked);
    end if;
    results := array_append(results, coalesce(attempt.result, json_build_object('outcome', 'busy', 'saleId', attempt.lacking)));
  end loop;
  perform set_config('breakwater.audit', 'none', true);
  perform breakwater.announce_orders(results);
  perform breakwater.announce_sale(id) from unnest(locked) id;
  return to_json(results);
end $$;
